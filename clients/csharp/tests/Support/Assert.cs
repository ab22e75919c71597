using System;
using System.Collections.Generic;
using System.Linq;

namespace Zoned.Tests
{
    internal static class Assert
    {
        public static void True(bool holds, string what = "a condition")
        {
            if (!holds)
            {
                throw new InvalidOperationException($"this does not hold: {what}");
            }
        }

        public static void Equal<T>(T expected, T actual, string what = "a value") =>
            True(Equals(expected, actual), $"{what} is {expected}, but it is {actual}");

        public static void Near(double expected, double actual, double tolerance = 1e-6) =>
            True(Math.Abs(expected - actual) <= tolerance, $"{actual} is within {tolerance} of {expected}");

        public static void Near(Vec3 expected, Vec3 actual, double tolerance = 1e-6) =>
            True((expected - actual).Length <= tolerance, $"{actual} is within {tolerance} of {expected}");

        public static void Contains(string part, string? text) =>
            True(text?.Contains(part) == true, $"\"{text}\" contains \"{part}\"");

        /// <summary>Checks a log, and empties it.</summary>
        public static void Logged(List<string> log, params string[] expected)
        {
            Equal(string.Join("; ", expected), string.Join("; ", log), "the log");
            log.Clear();
        }

        public static void SameSet(IEnumerable<string> expected, IEnumerable<string> actual)
        {
            static string Sorted(IEnumerable<string> lines) =>
                string.Join("; ", lines.OrderBy(line => line, StringComparer.Ordinal));

            Equal(Sorted(expected), Sorted(actual));
        }

        public static T Throws<T>(Action action, string what = "a call")
            where T : Exception
        {
            try
            {
                action();
            }
            catch (T error)
            {
                return error;
            }
            throw new InvalidOperationException($"{what} threw no {typeof(T).Name}");
        }
    }
}
