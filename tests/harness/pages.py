"""Pages read without a browser."""

from html.parser import HTMLParser

BROWSER = {"Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"}
HOSTILE = "\"'><script>x</script><img src=x>&lt;"


class Page(HTMLParser):
    """Its text with a space between elements, and its tags, every one of which must be closed in order."""

    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self.attributes, self.open, self.parts = html, set(), [], [], []
        self.feed(html)
        assert not self.open
        self.text = " ".join(" ".join(self.parts).split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs
        if tag not in {"meta", "input", "br"}:
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        if "body" in self.open:
            self.parts.append(data)

    def values(self, attribute):
        return [value for name, value in self.attributes if name == attribute]

    def links(self, containing=""):
        return [link for link in self.values("href") if containing in link]
