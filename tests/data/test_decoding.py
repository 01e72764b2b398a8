import pytest

from chalklab.data.decoding import decode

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


@pytest.mark.parametrize("encoding", ["utf-8", "cp1250"])
def test_accents_far_into_a_file(encoding):
    text = "Lublin;kobieta\n" * 50_000 + POLISH
    assert decode(text.encode(encoding))[-100:] == text[-100:]
