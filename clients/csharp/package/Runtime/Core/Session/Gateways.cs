using System;
using System.Collections.Generic;
using System.Linq;

namespace Zoned
{
    /// <summary>Which gateway to try next, when, and for how long.</summary>
    internal sealed class Gateways
    {
        private const double FirstPauseMs = 200;
        private const double LongestPauseMs = 2000;

        private readonly Uri[] urls;
        private readonly double resumeMs;
        private readonly Random random;
        private int failures;
        private double giveUpAtMs;
        private double pauseMs;

        public Gateways(string url, ClientOptions options)
        {
            urls = Parse(url ?? throw new ArgumentNullException(nameof(url)));
            resumeMs = options.ResumeTimeout < TimeSpan.Zero
                ? double.PositiveInfinity
                : options.ResumeTimeout.TotalMilliseconds;
            random = options.Random;
        }

        public Uri Current => urls[failures % urls.Length];

        /// <summary>Moves on to the next gateway, and returns when to try it, or null to give up.</summary>
        public double? NextAttemptMs(ZonedError error, ClientStatus status, double nowMs)
        {
            if (error.Reason is not (ZonedError.Disconnected or "unavailable" or "too_slow"))
            {
                return null;
            }
            failures++;
            if (status == ClientStatus.Connecting)
            {
                return failures < urls.Length ? nowMs : (double?)null;
            }

            bool isNewOutage = status != ClientStatus.Resuming;
            giveUpAtMs = isNewOutage ? nowMs + resumeMs : giveUpAtMs;
            pauseMs = isNewOutage ? FirstPauseMs : Math.Min(2 * pauseMs, LongestPauseMs);
            // The pause is random, so that a gateway's players do not all come back at once.
            return nowMs < giveUpAtMs ? nowMs + (pauseMs * (1 + random.NextDouble()) / 2) : (double?)null;
        }

        public void NoteSuspension(double lengthMs) => giveUpAtMs += lengthMs;

        /// <summary>Commas separate URLs, except within a query.</summary>
        private static Uri[] Parse(string url)
        {
            var parts = new List<string>();
            foreach (string piece in url.Split(','))
            {
                if (parts.Count > 0 && parts[^1].Contains('?') && !piece.Contains("://"))
                {
                    parts[^1] += "," + piece;
                }
                else
                {
                    parts.Add(piece);
                }
            }
            return parts.Select(part => ToSocketUrl(part.Trim())
                ?? throw new ArgumentException(
                    $"expected a URL such as ws://127.0.0.1:7700, found \"{part}\"", nameof(url))).ToArray();
        }

        private static Uri? ToSocketUrl(string text)
        {
            string address = text.Split('#')[0];
            if (address.StartsWith("http", StringComparison.OrdinalIgnoreCase))
            {
                address = "ws" + address["http".Length..];
            }
            return Uri.TryCreate(address, UriKind.Absolute, out var url) && url.Scheme is "ws" or "wss" ? url : null;
        }
    }
}
