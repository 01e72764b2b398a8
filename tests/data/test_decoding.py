import pytest

from chalklab.data.corpora import read_corpus
from chalklab.data.decoding import decode, detect_encoding

POLISH = "miasto;płeć\nŁódź;mężczyzna\nGdańsk;kobieta\n"
CZECH = "město;věk\nPlzeň;34\nČeské Budějovice;45\n"
FRENCH = "ville;qualité\nBesançon;très élevée\nNîmes;médiocre\n"
GERMAN = "Stadt;Größe\nMünchen;groß\nKöln;mäßig\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *[(POLISH, each) for each in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1250")],
        (CZECH, "cp1250"),
        (FRENCH, "cp1252"),
        (GERMAN, "cp1252"),
        ("", "utf-8"),
        ("under\b\b\b\b\b_____lined, as in old e-mail", "ascii"),
    ],
)
def test_text_comes_back(text, encoding):
    assert decode(text.encode(encoding)) == decode(text.encode(encoding), encoding) == text


def test_a_note_shows_the_guess_on_a_word(read, tmp_path):
    note = "Read as cp1250 text, as in 'płeć'. If that is wrong, give --encoding."
    assert read(POLISH.encode("cp1250")).notes == [note]
    assert read(POLISH.encode("cp1250"), encoding="cp1250").notes == read(POLISH).notes == []
    for name in ("a", "b"):
        (folder := tmp_path / "corpus" / name).mkdir(parents=True)
        (folder / "1.txt").write_bytes(POLISH.encode("cp1250"))
    assert read_corpus(tmp_path / "corpus").notes == [f"a/1.txt: {note}"]
    (folder := tmp_path / "challenge" / "train").mkdir(parents=True)
    (folder / "in.tsv").write_bytes(POLISH.encode("cp1250"))
    (folder / "expected.tsv").write_text("a\nb\na\n")
    assert read_corpus(folder.parent).notes == [f"train/in.tsv: {note}"]


@pytest.mark.parametrize(("word", "page"), [("crème", "cp1252"), ("zł", "cp1250")])
def test_trainings_code_page_settles_a_short_file(word, page):
    assert detect_encoding(word.encode(page), page) == page
    assert detect_encoding(word.encode(), page) == "utf-8"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1250"])
def test_accents_far_into_a_file(encoding):
    text = "Lublin;kobieta\n" * 50_000 + POLISH
    assert decode(text.encode(encoding))[-100:] == text[-100:]
