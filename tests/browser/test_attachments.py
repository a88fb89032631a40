from rig.callers import ok
from tests.chat.files.uploading import picture, upload

SHOWN_SIZE = """async ([url, headers]) => {
    const image = new Image();
    image.src = URL.createObjectURL(await (await fetch(url, { headers })).blob());
    await image.decode();
    return [image.naturalWidth, image.naturalHeight];
}"""


def test_an_image_s_stated_size_is_the_one_that_a_browser_shows(new_context, web, ada):
    page = new_context().new_page()
    page.goto(f"{web.url}/healthz")
    stated, shown = {}, {}

    for kind in ("jpeg", "png", "gif", "webp", "avif"):
        for orientation in (1, 3, 5, 6, 8):
            image = ok(upload(ada, picture(kind, orientation)))
            url = f"/v1/attachments/{image['id']}"
            stated[kind, orientation] = [image["width"], image["height"]]
            shown[kind, orientation] = page.evaluate(SHOWN_SIZE, [url, ada.headers])

    assert stated == shown
    assert stated["jpeg", 6] == [30, 40]
