"""The exceptions that crossvoice raises on purpose."""


class CrossvoiceError(Exception):
    """A refusal of bad input. Its message names the file or line, the cause and the remedy.

    >>> cv.load_model("missing.safetensors")
    Traceback (most recent call last):
    crossvoice.errors.CrossvoiceError: There is no model file at missing.safetensors. ...
    """


class AudioError(CrossvoiceError):
    """A `CrossvoiceError` for one recording that cannot be used. Work on other recordings can go on.

    >>> cv.compare("ana-1.opus", (np.zeros(16000), 16000))
    Traceback (most recent call last):
    crossvoice.errors.AudioError: ...
    """
