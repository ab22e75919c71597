using System;
using System.Globalization;
using System.Linq;
using System.Reflection;

namespace Zoned.Tests
{
    /// <summary>Marks a public static method as a test.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class TestAttribute : Attribute
    {
    }

    internal static class Program
    {
        private static int Main(string[] arguments)
        {
            // Everything runs in a culture whose numbers are not JSON's.
            var culture = (CultureInfo)CultureInfo.InvariantCulture.Clone();
            culture.NumberFormat.NumberDecimalSeparator = ",";
            culture.NumberFormat.NumberGroupSeparator = ".";
            culture.NumberFormat.NegativeSign = "\u2212";
            CultureInfo.CurrentCulture = culture;

            return (arguments.FirstOrDefault(), arguments.Length) switch
            {
                ("play", 3) => ScriptedPlayer.Run(arguments[1], arguments[2]),
                ("bench", 3) => Benchmark.Run(arguments[1], arguments[2]),
                ("play" or "bench", _) or (_, > 1) => Usage(),
                var (filter, _) => RunTests(filter ?? ""),
            };
        }

        private static int Usage()
        {
            Console.Error.WriteLine(
                "expected one of: [PART OF A TEST'S NAME], play URL NAME, bench RUST_PROGRAM FRAMES");
            return 2;
        }

        private static int RunTests(string filter)
        {
            var tests = typeof(Program).Assembly.GetTypes()
                .SelectMany(type => type.GetMethods())
                .Where(
                    method =>
                        method.IsDefined(typeof(TestAttribute))
                            && NameOf(method).Contains(filter, StringComparison.OrdinalIgnoreCase))
                .ToList();
            int failed = 0;
            foreach (var test in tests)
            {
                try
                {
                    test.Invoke(null, null);
                    Console.WriteLine($"ok      {NameOf(test)}");
                }
                catch (TargetInvocationException error)
                {
                    failed++;
                    Console.WriteLine($"FAILED  {NameOf(test)}\n{error.InnerException}");
                }
            }
            Console.WriteLine($"{tests.Count - failed} passed, {failed} failed");
            return failed == 0 && tests.Count > 0 ? 0 : 1;
        }

        private static string NameOf(MethodInfo test) => $"{test.DeclaringType.Name}.{test.Name}";
    }
}
