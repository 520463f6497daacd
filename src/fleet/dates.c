#include "fleet/dates.h"

#include "report/wording.h"

time_t run_time(const char *started) {
    const time_t parsed = parse_started(started);
    return parsed > UNDATED && parsed <= time(NULL) + DAY_SECONDS ? parsed : UNDATED;
}

void keep_later(time_t *kept, time_t offered) {
    *kept = offered > *kept ? offered : *kept;
}

struct day day_of(time_t time) {
    struct day day = {"an unknown or future day"};
    struct tm parts;
    if (time > UNDATED) {
        (void)strftime(day.text, sizeof day.text, "%F", gmtime_r(&time, &parts));
    }
    return day;
}
