extends RefCounted
## Relates the server's clock to the local one.

## Holds at least two heartbeats, and lets a route that has grown slower show.
const OFFSET_WINDOW_MS := 5000.0
const ROUND_TRIP_SAMPLES := 5

## The least of the last few round trips, or 0 before the first.
var round_trip_ms := 0.0

## Both rise, so the first offset is the least.
var _arrivals_ms: Array[float] = []
var _offsets_ms: Array[float] = []
var _round_trips_ms: Array[float] = []


## After a reset the frames may come from another node, which has another clock.
func note_frame(local_ms: float, tick_time_ms: int, is_reset: bool) -> void:
	var offset_ms := local_ms - tick_time_ms
	while not _offsets_ms.is_empty() and (is_reset or _offsets_ms[-1] >= offset_ms):
		_arrivals_ms.pop_back()
		_offsets_ms.pop_back()
	_arrivals_ms.append(local_ms)
	_offsets_ms.append(offset_ms)
	while _arrivals_ms[0] <= local_ms - OFFSET_WINDOW_MS:
		_arrivals_ms.pop_front()
		_offsets_ms.pop_front()


func note_round_trip(sample_ms: float) -> void:
	_round_trips_ms.append(sample_ms)
	if _round_trips_ms.size() > ROUND_TRIP_SAMPLES:
		_round_trips_ms.pop_front()
	round_trip_ms = _round_trips_ms.min()


## The server's time up to which all news has arrived. It needs a frame to have come.
func view_ms(local_ms: float) -> float:
	return local_ms - _offsets_ms[0]


func server_ms(local_ms: float) -> float:
	return view_ms(local_ms) + round_trip_ms / 2.0
