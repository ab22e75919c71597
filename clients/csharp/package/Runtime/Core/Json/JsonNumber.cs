using System;
using System.Globalization;
using System.Numerics;

namespace Zoned
{
    /// <summary>
    /// Finds the double nearest to a number. Mono's <c>double.Parse</c> is a bit off for some, such as
    /// 0.005192, and a codec with such a scale would then decode to other bits than the server's.
    /// </summary>
    internal static class JsonNumber
    {
        private const int FractionBits = 52;
        private const int LeastExponent = -1074;
        private const long InfinityBits = 0x7ffL << FractionBits;

        /// <summary>Ten to this power is beyond every double, either way.</summary>
        private const int MaxPower = 400;

        /// <param name="text">A number in JSON's grammar.</param>
        public static double ToDouble(string text) => TryDivide(text, out double value) ? value : ToDoubleSlowly(text);

        /// <summary>
        /// Up to 15 digits and their power of ten are exact doubles, so one division rounds rightly. Most of a map is
        /// such.
        /// </summary>
        private static bool TryDivide(string text, out double value)
        {
            value = 0;
            double scale = 1;
            bool isFraction = false;
            foreach (char letter in text)
            {
                if (letter is >= '0' and <= '9')
                {
                    value = (value * 10) + (letter - '0');
                    scale *= isFraction ? 10 : 1;
                }
                isFraction |= letter == '.';
            }
            value /= text[0] == '-' ? -scale : scale;
            return text.Length <= 15 && !text.Contains('e') && !text.Contains('E');
        }

        private static double ToDoubleSlowly(string text)
        {
            string[] parts = text.TrimStart('-').Split('e', 'E');
            int point = parts[0].IndexOf('.');
            var digits = BigInteger.Parse(parts[0].Replace(".", ""), CultureInfo.InvariantCulture);
            var power = parts.Length > 1 ? BigInteger.Parse(parts[1], CultureInfo.InvariantCulture) : 0;
            power -= point < 0 ? 0 : parts[0].Length - point - 1;
            int clamped = (int)BigInteger.Max(BigInteger.Min(power, MaxPower), -MaxPower - text.Length);

            var scale = BigInteger.Pow(10, Math.Abs(clamped));
            long bits = clamped < 0 ? Nearest(digits, scale) : Nearest(digits * scale, 1);
            return BitConverter.Int64BitsToDouble(text[0] == '-' ? bits | long.MinValue : bits);
        }

        /// <summary>The bits of the double nearest to a fraction, with ties to even.</summary>
        private static long Nearest(BigInteger numerator, BigInteger denominator)
        {
            if (numerator.IsZero)
            {
                return 0;
            }

            // The estimate is too low, if anything, and rises until the mantissa fits 53 bits.
            int estimate = (int)(BigInteger.Log(numerator, 2) - BigInteger.Log(denominator, 2)) - FractionBits - 2;
            int exponent = Math.Max(estimate, LeastExponent);
            numerator <<= Math.Max(-exponent, 0);
            denominator <<= Math.Max(exponent, 0);
            while (numerator >= denominator << (FractionBits + 1))
            {
                denominator <<= 1;
                exponent++;
            }

            var mantissa = BigInteger.DivRem(numerator, denominator, out var remainder);
            int half = BigInteger.Compare(remainder * 2, denominator);
            if (half > 0 || (half == 0 && !mantissa.IsEven))
            {
                mantissa++;
            }

            // The mantissa's leading bit carries into the exponent, as the format intends.
            return (long)BigInteger.Min(
                ((BigInteger)(exponent - LeastExponent) << FractionBits) + mantissa, InfinityBits);
        }
    }
}
