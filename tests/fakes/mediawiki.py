"""A stand-in for Wikipedia or Wikivoyage: `serve(wiki({"Kyoto": "Intro.\\n== See ==\\n..."}))`."""

from tests.fakes.server import Response

_TRADITIONAL = str.maketrans("东湾", "東灣")


def wiki(articles):
    def handle(received):
        asked = received.query
        if received.path != "/w/api.php":
            return Response(status=404)
        if (asked.get("action"), asked.get("format"), asked.get("formatversion")) != ("query", "json", "2"):
            return {"error": {"code": "badvalue", "info": "Unrecognized value."}}
        if "titles" in asked:
            titles = [each[:1].upper() + each[1:] for each in asked["titles"].split("|")[:50]]
            if "converttitles" in asked:
                titles = [each if each in articles else each.translate(_TRADITIONAL) for each in titles]
            pages = [{"title": each} | _source(articles.get(each)) for each in titles]
            return {"batchcomplete": True, "query": {"pages": pages}}
        words = asked["gsrsearch"].lower().split()
        found = [title for title, text in articles.items() if all(word in f"{title} {text}".lower() for word in words)]
        pages = [
            {"title": title, "index": index, "extract": articles[title].partition("\n==")[0].strip()}
            for index, title in enumerate(found[: int(asked["gsrlimit"])], 1)
        ]
        # The real service does not list pages in the order of their rank.
        return {"batchcomplete": True} | ({"query": {"pages": pages[::-1]}} if pages else {})

    return handle


def _source(text):
    return {"missing": True} if text is None else {"revisions": [{"slots": {"main": {"content": text}}}]}
