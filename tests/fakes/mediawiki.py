"""A stand-in for Wikipedia or Wikivoyage: `serve(wiki({"Kyoto": "Intro.\\n== See ==\\n..."}))`."""

from tests.fakes.server import Response


def wiki(articles):
    def handle(received):
        asked = received.query
        if received.path != "/w/api.php":
            return Response(status=404)
        if (asked.get("action"), asked.get("format"), asked.get("formatversion")) != ("query", "json", "2"):
            return {"error": {"code": "badvalue", "info": "Unrecognized value."}}
        if "titles" in asked:
            title = asked["titles"][:1].upper() + asked["titles"][1:]
            page = {"title": title} | ({"extract": articles[title]} if title in articles else {"missing": True})
            return {"batchcomplete": True, "query": {"pages": [page]}}
        words = asked["gsrsearch"].lower().split()
        found = [title for title, text in articles.items() if all(word in f"{title} {text}".lower() for word in words)]
        pages = [
            {"title": title, "index": index, "extract": articles[title].partition("\n==")[0].strip()}
            for index, title in enumerate(found[: int(asked["gsrlimit"])], 1)
        ]
        # The real service does not list pages in the order of their rank.
        return {"batchcomplete": True} | ({"query": {"pages": pages[::-1]}} if pages else {})

    return handle
