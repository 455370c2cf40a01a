"""Damaged copies of a good file."""

from hypothesis import strategies as st

_PIECES = [b"", b"\0", b"\xff" * 4, b"\0" * 4, b"\xff\xff\xff\x7f", b"-1", b"1e999", b"nan", b"9" * 5000, b"null"]
_MARKS = [bytes([each]) for each in b"\n\r\t \"',;:#|[]{}\\"]


@st.composite
def mutated(draw, content, reach=None):
    """A few bytes among the first `reach` overwritten, inserted or removed, and now and then the end cut off."""
    data = bytearray(content)
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, reach or len(content)))
        piece = draw(st.sampled_from(_PIECES + _MARKS) | st.binary(min_size=1, max_size=2))
        data[at : at + draw(st.sampled_from([len(piece), len(piece), 0, 1, 8]))] = piece
    return bytes(data[: draw(st.sampled_from([None, None, None, draw(st.integers(0, len(data)))]))])
