using System;

namespace Zoned
{
    internal static class Buffers
    {
        /// <summary>Makes room for <paramref name="length"/> items, and keeps those that are there.</summary>
        public static void Reserve<T>(ref T[] buffer, int length)
        {
            if (buffer.Length < length)
            {
                Array.Resize(ref buffer, Math.Max(length, 2 * buffer.Length));
            }
        }
    }
}
