const DAY_MS = 24 * 60 * 60 * 1000;

/** @param {Intl.DateTimeFormatOptions} options */
const formatter = (options) => new Intl.DateTimeFormat(undefined, options).format;

export const clockTime = formatter({ timeStyle: "short" });
export const fullTime = formatter({ dateStyle: "full", timeStyle: "short" });
const weekday = formatter({ weekday: "short" });
const shortDate = formatter({ month: "short", day: "numeric" });
const dayOfYear = formatter({ weekday: "long", month: "long", day: "numeric" });
export const dateWithYear = formatter({ dateStyle: "medium" });

/** @param {Date} time */
export function dayName(time) {
  const days = daysAgo(time);
  if (days === 0) return "Today";
  if (days === 1) return "Yesterday";
  return isThisYear(time) ? dayOfYear(time) : dateWithYear(time);
}

/**
 * As short as its age allows.
 * @param {Date} time
 */
export function briefTime(time) {
  const days = daysAgo(time);
  if (days <= 0) return clockTime(time);
  if (days < 7) return weekday(time);
  return isThisYear(time) ? shortDate(time) : dateWithYear(time);
}

/** @param {Date} time */
function daysAgo(time) {
  // Rounded, since a day on which the clocks change is not 24 hours long.
  return Math.round(
    (new Date().setHours(0, 0, 0, 0) - new Date(time).setHours(0, 0, 0, 0)) / DAY_MS,
  );
}

/** @param {Date} time */
function isThisYear(time) {
  return time.getFullYear() === new Date().getFullYear();
}
