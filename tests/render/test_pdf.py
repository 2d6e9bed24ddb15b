import base64
import io

import pytest
from msgspec.structs import replace
from PIL import Image
from pypdf import PdfReader

import reportgen
from reportgen.result.document import to_json
from reportgen.result.review import About, Finding, Gate
from tests.simulate import binary


def test_a_binary_report_is_a_short_a4_document_with_its_result_attached(result_of, render):
    result = result_of("binary")
    pdf = PdfReader(io.BytesIO(render(result, "pdf")))
    assert len(pdf.pages) <= 6
    assert (round(pdf.pages[0].mediabox.width), round(pdf.pages[0].mediabox.height)) == (595, 842)
    assert pdf.attachments["result.json"] == [to_json(result)]
    bookmarks = {
        item.title: pdf.get_destination_page_number(item) for item in pdf.outline[1] if not isinstance(item, list)
    }
    assert bookmarks["1 Data"] == 1
    second = pdf.pages[1].extract_text()
    assert result.title in second
    assert f"2 / {len(pdf.pages)}" in second
    text = "".join(page.extract_text() for page in pdf.pages)
    fonts = {font["/BaseFont"].partition("+")[2] for page in pdf.pages for font in fonts_of(page)}
    assert fonts == {"Reportgen-Inter", "Reportgen-Inter-Semi-Bold"}, "text and charts use the shipped typeface alone"
    assert "False-positive rate" in pdf.pages[0].extract_text(), "the first page has its chart"
    assert "Try a threshold" not in text
    assert "Chart: " not in text, "an image that cannot be loaded leaves its alt text"


def fonts_of(page):
    return [font.get_object() for font in page["/Resources"]["/Font"].values()]


def lowest_line(page):
    """How far down the text area the last line stands, from 0 to 1."""
    heights = []
    page.extract_text(visitor_text=lambda text, cm, tm, *_: text.strip() and heights.append(tm[5] * cm[3] + cm[5]))
    foot, head = 54, float(page.mediabox.height) - 57
    return (head - min(height for height in heights if height > foot)) / (head - foot)


@pytest.mark.parametrize("case", ["binary", "two models"])
def test_no_page_but_the_last_is_half_empty(result_of, render, case):
    *pages, _ = map(lowest_line, PdfReader(io.BytesIO(render(result_of(case), "pdf"))).pages)
    assert min(pages) > 0.6


@pytest.mark.parametrize(("case", "most"), [("clinical", 6), ("failed night", 6), ("two models", 7)])
def test_a_report_keeps_to_its_pages(result_of, pdf_pages, case, most):
    first, *rest = pdf_pages(result_of(case))
    assert len(rest) < most
    assert "Contents" in first, "the summary has one page"


def test_a_quiet_first_page_lists_the_contents_once_and_leaves_the_checks_to_the_appendix(result_of, pdf_pages):
    result = replace(result_of("labels"), findings=())
    first, *rest = pdf_pages(result)
    assert first.count("Contents") == 1
    assert result.checks_passed[0] not in first
    assert result.checks_passed[0] in " ".join(rest)


def test_a_house_header_page_break_and_overlong_block_all_hold(result_of, pdf_pages, tmp_path):
    (tmp_path / "house.css").write_text("#classes { break-before: page } @page { margin: 30mm }")
    (tmp_path / "report.html.j2").write_text(
        '{% extends "reportgen/report.html.j2" %}'
        '{% block header %}<p style="height: 40mm">Letterhead</p>{% endblock %}'
        "{% block after_summary %}<ul>{% for n in range(90) %}<li>Item {{ n }}.</li>{% endfor %}</ul>{% endblock %}"
    )
    first, second, *rest = pdf_pages(result_of("labels"), tmp_path)
    assert "Letterhead" in first
    assert "Findings" in first
    assert "Item 0." in second
    assert any("Item 89." in page for page in rest)
    assert not any("What was assumed" in page and "Confusion matrix" in page for page in rest)


@pytest.mark.parametrize("page", ["<p>hi</p>", "<main></main>hi", "<main>hi<p hidden>no</p></main>"])
def test_a_template_of_any_shape_makes_a_pdf(result_of, pdf_pages, tmp_path, page):
    (tmp_path / "report.html.j2").write_text(page)
    assert pdf_pages(result_of("labels"), tmp_path) == ["hi"]


def test_a_crowded_summary_keeps_to_its_page_and_loses_no_finding(result_of, pdf_pages):
    findings = tuple(
        Finding(f"code-{place}", "warning", f"Trouble {place}", "Some evidence. " * 25, f"Remedy {place}.", "data")
        for place in range(9)
    )
    gates = tuple(Gate(f"recall > 0.{place}", place != 7, "It is what it is. " * 8) for place in range(9))
    crowded = replace(
        result_of("labels"), title="Long title " * 30, findings=findings, gates=gates, about=About(page_size="letter")
    )
    first, second, *rest = pdf_pages(crowded)
    assert "1 of 9 gates failed" in first
    assert "recall > 0.7" in first
    assert "more findings, page 2" in first
    assert "More findings" in second
    assert "Remedy 0." in first
    assert all(f"Remedy {place}." in first + second + rest[0] for place in range(9))
    assert all(gate.rule in " ".join(rest) for gate in gates)


def test_only_embedded_images_reach_the_pdf(result_of, render, tmp_path):
    Image.new("RGB", (7, 7)).save(tmp_path / "local.png")
    Image.new("RGB", (9, 9)).save(tmp_path / "logo.png")
    (tmp_path / "sections").mkdir()
    (tmp_path / "sections" / "data.html.j2").write_text(f'<img src="{(tmp_path / "local.png").as_uri()}">')
    logo = "data:image/png;base64," + base64.b64encode((tmp_path / "logo.png").read_bytes()).decode()
    result = replace(result_of("labels"), about=About(logo=logo, page_size="letter"))
    pdf = PdfReader(io.BytesIO(render(result, "pdf", tmp_path)))
    assert {image.image.size for page in pdf.pages for image in page.images} == {(9, 9)}
    assert pdf.pages[0].mediabox.width == 612


def test_with_many_classes_the_pdf_says_what_it_leaves_out(result_of, pdf_pages):
    assert "This PDF leaves out the other 30" in " ".join(pdf_pages(result_of("many classes")))


def test_the_widest_table_stays_within_the_margin(render):
    table = binary(1500).assign(sex=["F", "M"] * 750, **{"Existing risk score": binary(1500, 1.0).y_score})
    result = reportgen.evaluate(table, score=["Existing risk score", "y_score"], fairness="sex").result
    starts = []
    for page in PdfReader(io.BytesIO(render(result, "pdf"))).pages:
        page.extract_text(visitor_text=lambda text, cm, tm, *_: text.strip() and starts.append(tm[4] * cm[0] + cm[4]))
    assert max(starts) < 595 - 57
