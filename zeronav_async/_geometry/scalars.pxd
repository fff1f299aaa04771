# Plain numbers.


cdef inline double clamped(double value, double low, double high) noexcept nogil:
    return min(max(value, low), high)


cdef inline double eased(double share) noexcept nogil:
    """From 0 to 1, level at both ends."""
    share = clamped(share, 0, 1)
    return share * share * (3 - 2 * share)
