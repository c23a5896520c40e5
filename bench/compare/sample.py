"""What one timing yields."""

from dataclasses import dataclass

MINIMUM_SECONDS = 0.2  # A quicker call is repeated for this long, and its mean time taken.
ITERATIONS = 20


@dataclass(frozen=True)
class Sample:
    seconds: float
    value: float | None = None  # The SSE of a fit, or the value of a metric.
    # Only the C++ suite reports the rest.
    iterations: int | None = None
    algorithm: str | None = None
    extra_bytes: float | None = None
    flops: float | None = None  # Per second, counting 2d for each distance computed.
