import base64
import io

from msgspec.structs import replace
from PIL import Image
from pypdf import PdfReader

from reportgen.result.document import to_json
from reportgen.result.review import About, Finding, Gate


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
    assert "Try a threshold" not in "".join(page.extract_text() for page in pdf.pages)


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
    assert all(f"Remedy {place}." in first + second for place in range(9))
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
