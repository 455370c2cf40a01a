from crossvoice import load_model
from crossvoice.report.model_card import model_lines, model_record


def test_no_error_rate_is_given_for_one_target_trial():
    record = model_record(load_model())
    record["calibration"]["short"] |= {"eer": 0.0, "targets": 1, "nontargets": 40}
    long, short = (line for line in model_lines(record) if "of speech or more" in line or "less speech" in line)
    assert "EER" in long
    assert short.endswith("less speech: too few trials to measure the errors (1 target and 40 non-target trials)")
