"""MLflow's own pages, in a real browser."""

import re

from playwright.sync_api import expect

PATIENCE = 90_000  # milliseconds


def test_a_sweep_is_compared_in_the_ui(knn_project, mlflow_server, browser):
    knn_project.run("chalklab", "run", "-m", "experiment=classification_knn", "model.k=1,5")
    expect.set_options(timeout=PATIENCE)
    with (
        mlflow_server(knn_project, "ui") as address,
        browser.new_context(viewport={"width": 1800, "height": 1000}) as context,
    ):
        context.set_default_timeout(PATIENCE)
        ours = re.compile(f"{re.escape(address)}/(?!.*/assistant/)")
        context.route(
            "**/*",
            lambda route: route.continue_() if ours.match(route.request.url) else route.abort(),
        )
        page = context.new_page()
        page.goto(address)
        page.get_by_text("Model training", exact=True).click()
        page.get_by_role("link", name="mine", exact=True).click()

        def row(name):
            return page.get_by_role("row").filter(
                has=page.get_by_role("link", name=name, exact=True)
            )

        expect(row("classification_knn.corrected")).to_be_visible()
        expect(row("k=1")).to_have_count(0)  # folded away under its sweep
        row("sweep k (classification_knn)").get_by_role("gridcell").nth(1).get_by_role(
            "button"
        ).click()
        expect(page.get_by_role("link", name="pyfunc")).to_have_count(4)
        expect(page.get_by_text("classification (stand-in)")).to_have_count(5)
        for name in ("k=1", "k=5"):
            row(name).get_by_role("checkbox", name="toggle row selection").check()
        page.get_by_role("button", name="Compare").click()

        expect(page.get_by_role("heading", name="Comparing 2 Runs")).to_be_visible()
        axes = page.locator(".parcoords .axis-title")
        expect(axes).to_have_text(["model.k", "validation.accuracy"])
        page.get_by_text("boundary.png").click()
        pictures = page.get_by_alt_text("boundary.png")
        expect(pictures).to_have_count(2)
        for picture in pictures.all():
            expect(picture).to_have_js_property("naturalWidth", 768)
