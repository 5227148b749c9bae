"""Ways to read a memory map on a page."""

HEADER = "id,lower,upper,size,offset\n"


def figure(page, title):
    return page.locator("figure", has=page.locator("figcaption", has_text=title))


def box(locator):
    return [float(locator.get_attribute(name)) for name in ("x", "y", "width", "height")]


def entries(holder):
    """The line of each buffer that is marked."""
    holder.locator(".entry").first.wait_for()
    return holder.locator(".entry").all_text_contents()


def tip_at(locator):
    """The tip for the middle of a box."""
    locator.scroll_into_view_if_needed()
    area, page = locator.bounding_box(), locator.page
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    page.mouse.move(area["x"] + area["width"] / 2, area["y"] + area["height"] / 2)
    return page.inner_text("#tip")
