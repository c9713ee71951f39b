"""Juhe's simple weather, for Beijing alone."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

KEY = "dummy-juhe-key"


def handle(received):
    if received.query.get("key") != KEY:
        return {"error_code": 10001, "reason": "错误的请求KEY", "result": None}
    if received.query.get("city") != "北京":
        return {"error_code": 207301, "reason": "错误的查询城市名", "result": None}
    today = datetime.now(ZoneInfo("Asia/Shanghai")).date()
    future = [
        {"date": str(today + timedelta(step)), "temperature": "-8/-1℃", "weather": "阴转小雪"} for step in range(5)
    ]
    realtime = {"temperature": "-4", "humidity": "", "info": "阴", "wid": "02", "direct": "北风", "power": "3级"}
    return {"error_code": 0, "reason": "查询成功", "result": {"city": "北京", "realtime": realtime, "future": future}}
