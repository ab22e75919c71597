using System;
using System.Collections.Generic;

namespace Zoned
{
    /// <summary>Relates the server's clock to the local one.</summary>
    internal sealed class ServerClock
    {
        /// <summary>Holds at least two heartbeats, and lets a route that has grown slower show.</summary>
        private const double OffsetWindowMs = 5000;
        private const int RoundTripSamples = 5;

        /// <summary>Rising in both time and offset, so the first has the least offset.</summary>
        private readonly List<Arrival> arrivals = new(128);
        private readonly double[] roundTrips = new double[RoundTripSamples];
        private int roundTripCount;

        public double? RoundTripMs { get; private set; }

        /// <summary>A reset frame may come from another node, which has another clock.</summary>
        public void NoteFrame(double localMs, double tickTimeMs, bool isReset)
        {
            double offsetMs = localMs - tickTimeMs;
            while (arrivals.Count > 0 && (isReset || arrivals[^1].OffsetMs >= offsetMs))
            {
                arrivals.RemoveAt(arrivals.Count - 1);
            }
            while (arrivals.Count > 0 && arrivals[0].LocalMs <= localMs - OffsetWindowMs)
            {
                arrivals.RemoveAt(0);
            }
            arrivals.Add(new Arrival { LocalMs = localMs, OffsetMs = offsetMs });
        }

        public void NoteRoundTrip(double roundTripMs)
        {
            roundTrips[roundTripCount++ % RoundTripSamples] = roundTripMs;
            for (int index = 0; index < Math.Min(roundTripCount, RoundTripSamples); index++)
            {
                roundTripMs = Math.Min(roundTripMs, roundTrips[index]);
            }
            RoundTripMs = roundTripMs;
        }

        /// <summary>The server's time up to which all news has arrived, or 0 before the first frame.</summary>
        public double ViewMs(double localMs) => arrivals.Count == 0 ? 0 : localMs - arrivals[0].OffsetMs;

        public double ServerMs(double localMs) => arrivals.Count == 0 ? 0 : ViewMs(localMs) + ((RoundTripMs ?? 0) / 2);

        private struct Arrival
        {
            public double LocalMs;
            public double OffsetMs;
        }
    }
}
