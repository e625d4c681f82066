"""The served API and its page, through the command that users run."""

import re
import signal
from concurrent.futures import ThreadPoolExecutor

import httpx
import pandas as pd
import pytest
from playwright.sync_api import expect

import kgkeras
from tests.awkward import BORN, CITY_OF, LONG, MARKUP, NATIONAL, PERSON
from tests.support import start_kgkeras

COUNTRY, ASKED = "Ελλάδα 0", {"head": MARKUP, "relation": NATIONAL}


@pytest.fixture(scope="module")
def client(awkward_run):
    with start_kgkeras("serve", awkward_run.path, "--port", 0) as server:
        try:
            address = next(filter(None, (re.search(r"http://\S+", x) for x in server.stderr)))[0]
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                yield client
        finally:
            server.send_signal(signal.SIGTERM)
        assert "Traceback" not in server.stderr.read()


def get(client, route, **parameters):
    return client.get(f"/api/{route}", params=parameters).raise_for_status().json()


def test_questions_asked_together_get_their_own_answers(client, awkward_run):
    questions = [{"head": f"{PERSON} {i}", "relation": NATIONAL, "top": i} for i in range(1, 12)]
    questions += [{"relation": BORN, "tail": LONG, "include_known": True}]
    questions += [{"head": MARKUP, "tail": COUNTRY}, ASKED | {"evidence": False}]
    with ThreadPoolExecutor(len(questions)) as pool:
        served = list(pool.map(lambda own: get(client, "predict", **own), questions))
    for question, answers in zip(questions, served, strict=True):
        expected = awkward_run.predict(**question)
        found = pd.DataFrame(answers)[expected.columns]
        pd.testing.assert_frame_equal(found, expected, check_dtype=False, atol=0.01)


def test_the_other_routes_answer_as_the_run_does(client, awkward_run):
    claims = [ASKED | {"tail": tail} for tail in (COUNTRY, "nowhere", " ")]
    judged, *failed = client.post("/api/score", json={"triples": claims}).json()
    expected = awkward_run.score(pd.DataFrame(claims[:1]))
    assert judged["plausibility"] == pytest.approx(expected["plausibility"][0], abs=1e-4)
    assert [own["problem"][:7] for own in failed] == ["Unknown", "A blank"]

    path = [BORN, CITY_OF, f"^{CITY_OF}"]
    answers, expected = (
        get(client, "query", start=MARKUP, relations=path),
        awkward_run.query(MARKUP, path),
    )
    assert [own["label"] for own in answers] == expected["answer"].tolist()
    assert [step["backwards"] for step in answers[0]["steps"]] == [False, False, True]
    similar = [own["label"] for own in get(client, "similar", entity=LONG)]
    assert similar == awkward_run.similar(LONG)["entity"].tolist()
    lacking, held = get(client, "entity", entity=MARKUP)["relations"]
    assert (lacking["relation"], lacking["count"], held["answers"][0]["label"]) == (
        NATIONAL,
        0,
        LONG,
    )
    assert len(client.get("/openapi.json").json()["paths"]) == 7


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("ZOE 山田 5", f"{PERSON} 5"),
        ("onerror img", MARKUP),
        ("strangre", "stranger"),
        ("(.*", None),
    ],
)
def test_search_forgives_case_accents_order_and_slips(client, text, first):
    assert [own["label"] for own in get(client, "search", text=text, top=1)] == [first] * bool(
        first
    )


@pytest.mark.parametrize(
    ("route", "parameters", "cause"),
    [
        ("predict", ASKED | {"top": 101}, "top: "),
        ("predict", {"head": MARKUP}, "two of"),
        ("predict", ASKED | {"head": "strangre"}, "Nearest: 'stranger'"),
        ("predict", ASKED | {"candidates": "a file"}, "candidates: "),
        ("query", {"start": MARKUP, "relations": [BORN] * 11}, "at most 10"),
        ("search", {"text": "a" * 2001}, "at most 2000"),
    ],
)
def test_a_bad_request_is_told_why(client, route, parameters, cause):
    response = client.get(f"/api/{route}", params=parameters)
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_large_bodies_foreign_hosts_and_taken_ports_are_refused(client, awkward_run):
    claims = [{"head": "a", "relation": "b", "tail": "c"}] * 1001
    assert client.post("/api/score", json={"triples": claims}).status_code == 422
    assert client.post("/api/score", content=b" " * (2**20 + 1)).status_code == 413
    for host, status in (("example.org", 400), ("localhost.example.org", 400), ("localhost", 200)):
        assert client.get("/api/run", headers={"Host": host}).status_code == status
    with pytest.raises(kgkeras.UserError, match="another --port"):
        kgkeras.serve(awkward_run, port=client.base_url.port)


def test_the_page_by_keyboard_on_a_phone(client, page):
    def tab_to(selector):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate("own => document.activeElement.matches(own)", selector):
                return
        pytest.fail(f"Tab does not reach {selector}")

    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(str(client.base_url))
    expect(page.get_by_role("combobox")).to_be_focused()
    page.keyboard.type("onerror")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator(".known")).to_have_text(LONG)
    expect(page.locator("summary").first).to_have_text(re.compile(rf"{COUNTRY}>?\d+%"))

    tab_to("#path select")
    for number in (1, 2):  # each step offers first what its start is known to have
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator(".steps li")).to_have_count(number)
    tab_to("summary")
    page.keyboard.press("Enter")
    expect(page.locator(".evidence .path").first).to_be_visible()

    link = page.url
    page.goto("about:blank")
    page.goto(link)
    expect(page.locator(".answers li").first.locator(".node")).to_have_text([MARKUP, LONG, COUNTRY])
    chain = page.locator(".evidence figure", has_text=f"{BORN} → {CITY_OF} implies")
    expect(chain.locator(".node")).to_have_text([MARKUP, LONG, COUNTRY])
    assert page.locator("main img, main b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert all(own.startswith((str(client.base_url), "data:")) for own in page.requested)

    page.goto(f"{client.base_url}#entity=nobody")
    expect(page.get_by_role("alert")).to_contain_text("Unknown entity 'nobody'")
