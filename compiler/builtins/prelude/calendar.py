"""The proleptic Gregorian calendar, counted from January 1970.

Years are taken to start in March, which puts the leap day last: the months before it then follow a pattern of 153 days
in every five, and the years repeat after 400.
"""

DAYS_IN_400_YEARS = 146097
# From 1 March of the year 0 to 1 January 1970.
DAYS_TO_EPOCH = 719468
MONTHS_TO_EPOCH = 1970 * 12 - 2


def days_before(year):
    return 365 * year + year // 4 - year // 100 + year // 400


def days_from_months(months):
    year = (months + MONTHS_TO_EPOCH) // 12
    month = (months + MONTHS_TO_EPOCH) % 12
    return days_before(year) + (153 * month + 2) // 5 - DAYS_TO_EPOCH


def months_from_days(days):
    cycle = (days + DAYS_TO_EPOCH) // DAYS_IN_400_YEARS
    day = (days + DAYS_TO_EPOCH) % DAYS_IN_400_YEARS
    # At most 97 leap days make this estimate one year late.
    year = day // 365
    if days_before(year) > day:
        year -= 1
    month = (5 * (day - days_before(year)) + 2) // 153
    return (400 * cycle + year) * 12 + month - MONTHS_TO_EPOCH
