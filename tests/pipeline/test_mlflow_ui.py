"""MLflow's own pages, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

PATIENCE = 90_000  # milliseconds


@pytest.mark.slow
def test_the_link_leads_to_the_runs_and_their_models(knn_project, mlflow_server, browser):
    said = knn_project.run("chalklab", "run", "-m", "experiment=classification_knn", "model.k=1,5")
    expect.set_options(timeout=PATIENCE)
    with (
        mlflow_server(knn_project, "ui") as address,
        browser.new_context(viewport={"width": 1366, "height": 768}) as context,
    ):
        context.set_default_timeout(PATIENCE)
        ours = re.compile(f"{re.escape(address)}/(?!.*/assistant/)")
        context.route(
            "**/*",
            lambda route: route.continue_() if ours.match(route.request.url) else route.abort(),
        )
        page = context.new_page()
        link = address + re.search(r"http://127.0.0.1:5000(\S+)", said)[1]
        page.goto(link)

        def row(name):
            return page.get_by_role("row").filter(
                has=page.get_by_role("link", name=name, exact=True)
            )

        expect(row("classification_knn.corrected")).to_be_visible()
        expect(row("k=1")).to_have_count(0)  # folded away under its sweep
        row("sweep k (classification_knn)").get_by_role("gridcell").nth(1).get_by_role(
            "button"
        ).click()
        expect(page.get_by_text("classification (stand-in)")).to_have_count(5)
        for name in ("k=1", "k=5"):
            row(name).get_by_role("checkbox", name="toggle row selection").check()
        page.get_by_role("button", name="Compare").click()

        expect(page.get_by_role("heading", name="Comparing 2 Runs")).to_be_visible()
        axes = page.locator(".parcoords .axis-title")
        expect(axes).to_have_text(["model.k", "validation.accuracy"])

        metrics = page.get_by_role("link", name=re.compile(r"\.accuracy$"))
        expect(metrics.first).to_have_text("at a glance/validation.accuracy")
        expect(metrics.filter(has_text="baseline.validation.")).to_have_count(1)

        page.goto(link)
        page.get_by_role("link", name="Models", exact=True).click()
        expect(page.get_by_role("link", name="model", exact=True)).to_have_count(4)
        expect(page.get_by_text("k=1 (best)")).to_be_visible()
        page.get_by_role("link", name="model", exact=True).first.click()
        page.get_by_role("button", name="Register model").click()
        page.get_by_role("dialog").get_by_role("combobox").click()
        page.get_by_text("Create New Model", exact=True).click()
        page.get_by_placeholder("Input a model name").fill("neighbours")
        page.get_by_role("button", name="Register", exact=True).click()
        page.get_by_role("link", name=re.compile("neighbours")).first.click()
        expect(page.get_by_text("Outputs (1)")).to_be_visible()
