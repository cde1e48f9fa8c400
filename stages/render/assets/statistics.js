// Small summaries of arrays.

/** The values at these shares of the sorted values. */
export function quantiles(values, ...shares) {
  const sorted = Float64Array.from(values).sort();
  return shares.map((share) => sorted[Math.round(share * (sorted.length - 1))]);
}

export const median = (values) => quantiles(values, 0.5)[0];

export function evenSample(items, most) {
  if (items.length <= most) return items;
  return Array.from(
    { length: most },
    (_, index) => items[Math.floor((index * items.length) / most)],
  );
}
