"""A small graph with long, non-Latin and markup-like labels, on which evidence is kept."""

from tests.support import write_rows

MARKUP = '<img src=x onerror="document.title=1"><b>$\\frac{a$ &amp;'
LONG = "https://example.org/" + "a-very-long-label/" * 12 + "#end?x=1&y=2"
PERSON, BORN, CITY_OF, NATIONAL = "Zoë 山田", "родился в", "<b>city</b> of", "=national_%"
PEOPLE, CITIES, COUNTRIES = 520, 104, 52


def write_data(folder):
    """Everyone is a national of the country of their birthplace. MARKUP's is missing."""
    people = [MARKUP, *(f"{PERSON} {i}" for i in range(1, PEOPLE))]
    cities = [LONG, *(f"القاهرة {i}" for i in range(1, CITIES))]
    countries = [f"Ελλάδα {i}" for i in range(COUNTRIES)]
    nationals = [(own, NATIONAL, countries[i % COUNTRIES]) for i, own in enumerate(people)]
    train = [(own, CITY_OF, countries[i % COUNTRIES]) for i, own in enumerate(cities)]
    train += [(own, BORN, cities[i % CITIES]) for i, own in enumerate(people)]
    write_rows(folder / "train.txt", train + nationals[250:])
    write_rows(folder / "valid.txt", nationals[100:250])
    write_rows(folder / "test.txt", [*nationals[1:100], ("stranger", NATIONAL, countries[0])])
    return folder
