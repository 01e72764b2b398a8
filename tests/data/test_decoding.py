import pytest

from chalklab.data.decoding import decode, settled_encoding
from chalklab.errors import ChalklabError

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


def among_english(words, encoding):
    rows = ["town,age,class", *["Paris,3,yes"] * 40, *(f"{word},4,no" for word in words.split())]
    return "\n".join(rows).encode(encoding)


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        *[(words, "cp1252") for words in ("Señor", "São João", "Zürich café", "på Bodø høy")],
        *[(words, "cp1250") for words in ("mężczyzna", "Gdańsk Wrocław", "Plzeň Třebíč")],
        ("Москва город", "cp1251"),
    ],
)
def test_a_few_accents_among_english(words, encoding):
    content = among_english(words, encoding)
    assert content.decode(settled_encoding(content)) == content.decode(encoding)


def test_a_close_call_is_left_to_the_user():
    content = among_english("crème Genève", "cp1252")
    with pytest.raises(ChalklabError, match="'crème' with --encoding cp1252"):
        settled_encoding(content)
    assert settled_encoding(content, earlier="cp1252") == "cp1252"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1250"])
def test_accents_far_into_a_file(encoding):
    text = "Lublin;kobieta\n" * 50_000 + POLISH
    assert decode(text.encode(encoding))[-100:] == text[-100:]
