"""Named days and time zones. Where countries differ, a day's date is that of the United States or of mainland China."""

from collections.abc import Callable
from datetime import date, timedelta

from dateutil.easter import easter
from dateutil.relativedelta import FR, MO, SU, TH, relativedelta, weekday

DayInYear = Callable[[int], date]


def lunar_day(year: int, month: int, day: int) -> date | None:
    """None where that month of the Chinese calendar is too short."""
    from borax.calendars.lunardate import LunarDate

    try:
        found: date = LunarDate(year, month, day).to_solar_date()
    except ValueError:
        return None
    return found


def _fixed(month: int, day: int) -> DayInYear:
    return lambda year: date(year, month, day)


def _counted(month: int, which: weekday, from_day: int = 1) -> DayInYear:
    return lambda year: date(year, month, from_day) + relativedelta(weekday=which)


def _easter(days: int) -> DayInYear:
    return lambda year: easter(year) + timedelta(days)


def _lunar(month: int, day: int) -> DayInYear:
    def find(year: int) -> date:
        first = lunar_day(year, month, 1)
        assert first
        return first + timedelta(day - 1)

    return find


def _solar_term(name: str) -> DayInYear:
    def find(year: int) -> date:
        from borax.calendars.lunardate import LCalendars

        found: date = LCalendars.create_solar_date(year, term_name=name)
        return found

    return find


# Patterns for lower-case text without apostrophes. A longer name comes before any that it contains.
HOLIDAYS: dict[str, DayInYear] = {
    "(?:chinese|lunar) new years? eve|除夕夜?|大年30|年30": _lunar(1, 0),
    "(?:chinese|lunar) new years?|spring festival|春节|过年": _lunar(1, 1),
    "lantern festival|元宵节?": _lunar(1, 15),
    "dragon boat festival|端午节?": _lunar(5, 5),
    "qixi|7夕节?": _lunar(7, 7),
    "(?:mid autumn|moon) festival|中秋节?": _lunar(8, 15),
    "double 9th festival|重阳节?": _lunar(9, 9),
    "腊8节?": _lunar(12, 8),
    "qingming|tomb sweeping|清明节?": _solar_term("清明"),
    "冬至": _solar_term("冬至"),
    "new years? eve|跨年夜?": _fixed(12, 31),
    "new years?|元旦节?|新年": _fixed(1, 1),
    "(?:martin luther king|mlk)(?: jr)?": _counted(1, MO(3)),
    "groundhog": _fixed(2, 2),
    "(?:saint |st )?valentines?|情人节": _fixed(2, 14),
    "presidents|washingtons birthday": _counted(2, MO(3)),
    "(?:international )?womens|妇女节": _fixed(3, 8),
    "植树节": _fixed(3, 12),
    "(?:saint|st) (?:patricks?|paddys)": _fixed(3, 17),
    "mardi gras|shrove tuesday|pancake": _easter(-47),
    "ash wednesday": _easter(-46),
    "palm sunday": _easter(-7),
    "maundy thursday": _easter(-3),
    "good friday": _easter(-2),
    "easter monday": _easter(1),
    "easter(?: sunday)?|复活节": _easter(0),
    "pentecost|whit sunday": _easter(49),
    "april fools?|愚人节": _fixed(4, 1),
    "earth day": _fixed(4, 22),
    "(?:saint|st) georges?": _fixed(4, 23),
    "(?:international )?workers|may day|(?:51)?劳动节|^51$": _fixed(5, 1),
    "青年节": _fixed(5, 4),
    "cinco de mayo": _fixed(5, 5),
    "mothers? day|母亲节": _counted(5, SU(2)),
    "memorial": _counted(5, MO, from_day=25),
    "childrens|(?:61)?儿童节": _fixed(6, 1),
    "fathers? day|父亲节": _counted(6, SU(3)),
    "juneteenth": _fixed(6, 19),
    "canada day": _fixed(7, 1),
    "independence": _fixed(7, 4),
    "bastille": _fixed(7, 14),
    "labou?r day": _counted(9, MO),
    "教师节": _fixed(9, 10),
    "国庆节?": _fixed(10, 1),
    "columbus|indigenous peoples": _counted(10, MO(2)),
    "halloween|万圣夜|万圣节": _fixed(10, 31),
    "all saints": _fixed(11, 1),
    "all souls": _fixed(11, 2),
    "guy fawkes(?: night)?|bonfire night": _fixed(11, 5),
    "veterans|remembrance|armistice|singles|双11|光棍节": _fixed(11, 11),
    "thanksgiving|感恩节": _counted(11, TH(4)),
    "black friday": _counted(11, FR, from_day=23),
    "cyber monday": _counted(11, MO, from_day=26),
    "(?:christmas|xmas) eve|平安夜": _fixed(12, 24),
    "christmas|xmas|圣诞节?": _fixed(12, 25),
    "boxing day": _fixed(12, 26),
}

# People say PST all year round, so each short name stands for a place's clock, not an offset.
_ZONES = {
    "UTC": "utc gmt zulu",
    "America/New_York": "et est edt eastern",
    "America/Chicago": "ct cst cdt central",
    "America/Denver": "mt mst mdt mountain",
    "America/Los_Angeles": "pt pst pdt pacific",
    "Europe/London": "bst",
    "Europe/Paris": "cet cest",
    "Europe/Athens": "eet eest",
    "Europe/Moscow": "msk",
    "Asia/Kolkata": "ist",
    "Asia/Shanghai": "beijing",
    "Asia/Hong_Kong": "hkt",
    "Asia/Singapore": "sgt",
    "Asia/Tokyo": "jst",
    "Asia/Seoul": "kst",
    "Australia/Sydney": "aest aedt",
    "Pacific/Auckland": "nzst nzdt",
}
SHORT_NAMES = {name: zone for zone, names in _ZONES.items() for name in names.split()}
