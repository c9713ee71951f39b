"""Frankfurter's rate between two currencies. The rates are made up."""

from datetime import date

from tests.fakes.server import Response

PER_DOLLAR = {"USD": 1, "EUR": 0.9, "GBP": 0.8, "JPY": 150, "CNY": 7.2, "CAD": 1.35, "AUD": 1.5, "CHF": 0.88}
PER_DOLLAR |= {"MXN": 18, "INR": 84, "KRW": 1350, "THB": 35, "NOK": 10.5, "SGD": 1.3, "HKD": 7.8, "NZD": 1.65}


def handle(received):
    if not received.path.startswith("/v2/rate/"):
        return Response({"status": 404, "message": "not found"}, 404)
    base, quote = received.path.split("/")[3:]
    if received.query.keys() - {"date"} or not {base, quote} <= PER_DOLLAR.keys():
        return Response({"status": 422, "message": "invalid currency or parameter"}, 422)
    rate = float(f"{PER_DOLLAR[quote] / PER_DOLLAR[base]:.5g}")
    return {"date": str(date.today()), "base": base, "quote": quote, "rate": rate}
