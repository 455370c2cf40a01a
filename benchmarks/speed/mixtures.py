"""The GMM code beside Kaldi's, on the same cores and features."""

import re
from functools import cache
from pathlib import Path

import kaldiio
import msgspec
import numpy as np
import soundfile
from timing import CORES, CROSSVOICE, metered, run, show, side_by_side, timed

import crossvoice
from crossvoice.audio.file import AudioFile
from crossvoice.backend.synthesis import Cohort
from crossvoice.frontend.cepstra import Mfcc
from crossvoice.frontend.extraction import extract
from crossvoice.gmm.em import UbmSettings, total_statistics, train_ubm
from crossvoice.gmm.scoring import Frames, log_likelihood_ratios
from crossvoice.gmm.subspace import BaumWelchStatistics, Subspace, train_subspace
from crossvoice.runtime.lazy import Lazy
from crossvoice.runtime.parallel import batches, parallel_map
from crossvoice.systems.gmm_ubm.system import GmmProbe


def write_mixture(path, ubm, offsets=0.0):
    with Path(path).open("wb") as file:
        file.write(b"\0B<DiagGMM> ")
        for token, array in (
            ("<WEIGHTS>", ubm.weights),
            ("<MEANS_INVVARS>", (ubm.means + offsets) * ubm.precisions),
            ("<INV_VARS>", ubm.precisions),
        ):
            sizes = b"".join(b"\4" + size.to_bytes(4, "little") for size in array.shape)
            file.write(f"{token} F{'VM'[array.ndim - 1]} ".encode() + sizes + array.astype("<f4").tobytes())
        file.write(b"</DiagGMM> ")


def write_models(ubm, models):
    for number, offsets in enumerate(models):
        write_mixture(f"model{number}", ubm, offsets)
        yield f"model{number}"


def write_features(name, recordings):
    kaldiio.save_ark(f"{name}.ark", {f"{i:05}": each for i, each in enumerate(recordings)}, scp=f"{name}.scp")


@cache
def prepared(speech):
    """`cohort-sms` trained on `handset`, its trials, and the observations of their tests."""
    seconds, memory = metered(
        CROSSVOICE, "train", speech / "handset/train.csv", "--system", "cohort-sms", "--out", "sms"
    )
    show("train cohort-sms on handset, cold cache", seconds, remark=f"{memory:.2f} GB")
    system = crossvoice.load_model("sms").systems[0].trained
    write_mixture("ubm", system.ubms.adapted[0])
    trials = crossvoice.read_trials(speech / "handset/trials.txt")
    tests = crossvoice.read_corpus(speech / "handset/test.csv").locate(trials.test_ids)
    return system, trials, [extract(test.source, [system.front_end])[0] for test in tests]


def em_statistics(setting):
    system, _, tests = prepared(setting.speech)
    ubm, recordings = system.ubms.adapted[0], [each.features for each in tests]
    for job in range(CORES):
        write_features(f"em{job}", recordings[job::CORES])
    commands = [
        (setting.kaldi / "gmm-global-acc-stats", "--binary=false", "ubm", f"ark:em{job}.ark", f"{job}.acc")
        for job in range(CORES)
    ]

    def ours():
        places = [line.split()[1] for job in range(CORES) for line in Path(f"em{job}.scp").read_text().splitlines()]
        return total_statistics(ubm, Lazy(kaldiio.load_mat, places))

    (seconds, statistics), (peer, _) = timed(ours, 3), timed(lambda: side_by_side(commands), 2)
    texts = (re.search(r"<OCCUPANCY>\s*\[(.*?)\]", Path(f"{job}.acc").read_text())[1] for job in range(CORES))
    counts = sum(np.array(text.split(), float) for text in texts)
    gap = np.abs(statistics.counts / counts - 1).max()
    show(f"EM statistics, {counts.sum():,.0f} frames", seconds, peer, f"counts within {100 * gap:.2f} %")


def scoring(setting):
    system, _, tests = prepared(setting.speech)
    ubm, models = system.ubms.adapted[0], list(system.cohort.offsets[:800:2])
    recordings = [each.features for each in tests[:100]]
    write_features("tests", recordings)
    run(setting.kaldi / "gmm-gselect", "--n=5", "ubm", "ark:tests.ark", "ark:tests.top")
    names = ["ubm", *write_models(ubm, models)]
    likes = setting.kaldi / "gmm-global-get-frame-likes", "--average=true", "--gselect=ark,s,cs:tests.top"
    commands = [(*likes, name, "ark:tests.ark", f"ark,t:{name}.likes") for name in names]

    def ours():
        return log_likelihood_ratios(
            ubm, models, [Frames(each, top) for each, top in zip(recordings, tops, strict=True)]
        )

    tops = [ubm.top_components(each, 5) for each in recordings]
    (seconds, scores), (peer, _) = timed(ours, 3), timed(lambda: side_by_side(commands))
    background, *theirs = (np.loadtxt(f"{name}.likes", usecols=1) for name in names)
    gap = np.abs(scores - (np.array(theirs) - background)).mean()
    show(
        f"{len(models)} models on {sum(map(len, recordings)):,} frames, top 5 given",
        seconds,
        peer,
        f"scores differ by {gap:.0e} on average",
    )


def cepstra(setting):
    files = []
    for number, source in enumerate(sorted((setting.speech / "audio" / "mic").iterdir())[::3]):
        files.append(f"{number}.wav")
        soundfile.write(files[-1], *soundfile.read(source, dtype="int16"))
    for job in range(CORES):
        Path(f"wav{job}.scp").write_text("".join(f"{name} {name}\n" for name in files[job::CORES]))
    mfcc = Mfcc(rate=16000, high_hz=7600, with_c0=True, masking=0)
    options = "--dither=0 --frame-length=20 --num-mel-bins=24 --low-freq=200 --high-freq=7600 --num-ceps=17"
    options = [*options.split(), "--use-energy=false", "--cepstral-lifter=0"]
    commands = [
        (setting.kaldi / "compute-mfcc-feats", *options, f"scp:wav{job}.scp", f"ark:mfcc{job}.ark")
        for job in range(CORES)
    ]

    def ours():
        results = parallel_map(lambda name: mfcc.static(mfcc.filter_bank.extract(AudioFile(name).read())), files)
        features = dict(zip(files, results, strict=True))
        kaldiio.save_ark("mfcc.ark", features)
        return features

    (seconds, features), (peer, _) = timed(ours, 3), timed(lambda: side_by_side(commands), 3)
    # Kaldi reads samples on the int16 scale, which moves only c0.
    gap = np.median([np.abs(theirs - features[name])[:, 1:].mean() for name, theirs in kaldiio.load_ark("mfcc0.ark")])
    hours = sum(map(len, features.values())) / 360_000
    show(f"MFCC, {hours:.1f} hours of 16 kHz WAV, file to file", seconds, peer, f"mean difference {gap:.0e}")


def whole_score_run(setting):
    """Kaldi is given the features, the top components and the models; crossvoice starts from audio."""
    system, trials, tests = prepared(setting.speech)
    write_features("all", [each.features for each in tests])
    run(setting.kaldi / "gmm-gselect", "--n=5", "ubm", "ark:all.ark", "ark:all.top")
    lines, commands = Path("all.scp").read_text().splitlines(keepends=True), []
    for number, model in enumerate(
        write_models(system.ubms.adapted[0], system.cohort.offsets[: len(trials.enroll_ids)])
    ):
        Path(f"{number}.scp").write_text("".join(lines[t] for t in np.sort(trials.test[trials.enroll == number])))
        likes = setting.kaldi / "gmm-global-get-frame-likes", "--average=true", "--gselect=ark,s,cs:all.top"
        commands.append((*likes, model, f"scp:{number}.scp", f"ark:{number}.out"))
    peer, _ = timed(lambda: side_by_side(commands))
    files = (
        "--enroll",
        setting.speech / "handset/enroll.csv",
        "--test",
        setting.speech / "handset/test.csv",
        "--trials",
        setting.speech / "handset/trials.txt",
    )
    command = CROSSVOICE, "score", "--model", "sms", *files, "--detect", "--out", "scores.txt"
    seconds, memory = min(metered(*command, CROSSVOICE_CACHE=f"empty{attempt}") for attempt in range(2))
    show(f"score cohort-sms, {len(trials):,} trials, audio to file", seconds, peer, f"{memory:.2f} GB")


def papers_experiment(setting):
    """484 cohort speakers in two channels, 400 enrolments of 45 s and 1,500 tests of 16 s, cut from real frames."""
    system, _, observations = prepared(setting.speech)
    probes = system.probe(observations, [None] * len(observations))
    channels = [np.concatenate([each.frames for each in probes if each.conditions[k]]) for k in range(2)]
    rng = np.random.default_rng(0)

    def cut(seconds, channel):
        start = rng.integers(len(channels[channel]) - 100 * seconds)
        return GmmProbe(channels[channel][start : start + 100 * seconds], np.eye(2)[channel])

    keys = [(str(speaker), channel) for speaker in range(484) for channel in range(2)]
    cohort = [[cut(45, channel)] for _, channel in keys]
    enrolments, tests = [[cut(45, i % 2)] for i in range(400)], [cut(16, i % 2) for i in range(1500)]

    def experiment():
        offsets = [real[k][0] for (_, k), real in zip(keys, parallel_map(system.adapt, cohort), strict=True)]
        full = msgspec.structs.replace(system, cohort=Cohort.of(keys, np.array(offsets), 2, 20))
        voiceprints = full.enrol(enrolments, [None] * 400)
        return [full.score(voiceprints, block) for block in batches(tests, full.block_size)]

    show("the paper's 600,000 trials, from features", timed(experiment)[0])


def ivectors(setting):
    """From features and one mixture to an extractor after two passes, and then to an i-vector of each recording."""
    recordings = [each.features for each in prepared(setting.speech)[2]]
    for job in range(CORES):
        write_features(f"iv{job}", recordings[job::CORES])
    for components, rank in ((192, 120), (512, 200)):
        _ivectors_of_size(
            setting.kaldi, recordings, train_ubm(recordings, UbmSettings(components=components), 0).mixture, rank
        )


def _ivectors_of_size(kaldi, recordings, ubm, rank):
    write_mixture("diagonal", ubm)
    jobs, size = range(CORES), f"{len(ubm.weights)} x {rank}"

    def statistics():
        return list(parallel_map(lambda frames: BaumWelchStatistics.of(ubm, frames), recordings))

    def kaldi_posteriors():
        post = kaldi / "gmm-global-get-post", "--n=20", "--min-post=0.025", "diagonal"
        side_by_side([(*post, f"ark:iv{job}.ark", f"ark:post{job}") for job in jobs])

    def kaldi_training():
        run(kaldi / "gmm-global-to-fgmm", "diagonal", "full")
        run(kaldi / "ivector-extractor-init", f"--ivector-dim={rank}", "--use-weights=false", "full", "extractor")
        kaldi_posteriors()
        accumulate = kaldi / "ivector-extractor-acc-stats", "--update-variances=false", "--compute-auxf=false"
        for _ in range(2):
            side_by_side([(*accumulate, "extractor", f"ark:iv{j}.ark", f"ark:post{j}", f"sums{j}") for j in jobs])
            run(kaldi / "ivector-extractor-sum-accs", *(f"sums{job}" for job in jobs), "sums")
            estimate = kaldi / "ivector-extractor-est", f"--num-threads={CORES}"
            run(*estimate, "extractor", "sums", "extractor", OPENBLAS_NUM_THREADS="1")

    def kaldi_extraction():
        kaldi_posteriors()
        extract = kaldi / "ivector-extract", "--compute-objf-change=false", "extractor"
        side_by_side([(*extract, f"ark:iv{job}.ark", f"ark:post{job}", f"ark:vectors{job}") for job in jobs])

    seconds, subspace = timed(lambda: train_subspace(statistics(), rank, 2, 0), 2)
    show(f"i-vector training, {size}, {len(recordings)} recordings", seconds, timed(kaldi_training)[0])
    seconds, _ = timed(lambda: list(parallel_map(Subspace(subspace.loadings).factors, batches(statistics(), 64))), 2)
    show(f"i-vector extraction, {size}", seconds, timed(kaldi_extraction)[0])


JOBS = em_statistics, scoring, cepstra, whole_score_run, papers_experiment, ivectors
