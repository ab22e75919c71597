using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Text;

namespace Zoned.Tests
{
    /// <summary>
    /// Decodes the town's frames in turn with the Rust client's decoder, and compares their CPU times.
    /// </summary>
    internal sealed class Benchmark
    {
        private const int Rounds = 5;
        private const int Passes = 20;
        private const double MaxRatio = 3;

        private readonly List<byte[]> frames = new();
        private readonly Replica replica;
        private readonly LevelObjects objects = new();

        private Benchmark(string file)
        {
            using var reader = new BinaryReader(File.OpenRead(file));
            var documents = new DocumentCache();
            documents.Add("schema", Encoding.UTF8.GetString(reader.ReadBytes(reader.ReadInt32())));
            documents.Add("content", "{}");
            replica = new Replica(documents);
            while (reader.BaseStream.Position < reader.BaseStream.Length)
            {
                frames.Add(reader.ReadBytes(reader.ReadInt32()));
            }
        }

        public static int Run(string rustProgram, string file)
        {
            CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
            var benchmark = new Benchmark(file);
            benchmark.TimeOurs();
            double nanosPerFrame = 1e9 / Passes / benchmark.frames.Count;
            double meanBytes = benchmark.frames.Average(frame => frame.Length);
            Console.WriteLine($"{benchmark.frames.Count} frames of {meanBytes:F1} bytes on average");

            var ratios = new List<double>();
            for (int round = 0; round < Rounds; round++)
            {
                double ours = benchmark.TimeOurs();
                double rust = benchmark.TimeRust(rustProgram, file);
                ratios.Add(ours / rust);
                Console.WriteLine($"C# {ours * nanosPerFrame:F0} ns a frame, Rust {rust * nanosPerFrame:F0} ns");
            }
            ratios.Sort();
            double median = ratios[Rounds / 2];
            Console.WriteLine(
                $"C# takes {median:F2} times Rust's time ({ratios[0]:F2} to {ratios[^1]:F2}), and may take {MaxRatio}");
            return benchmark.AllocatesOnlyForEntering() && median <= MaxRatio ? 0 : 1;
        }

        /// <summary>All that Rust's <c>Replica::apply</c> does.</summary>
        private void Apply(byte[] frame)
        {
            replica.Apply(frame);
            objects.Follow(replica, replica.TimeMs);
        }

        /// <summary>The whole process's CPU seconds, so the garbage collector counts.</summary>
        private double TimeOurs()
        {
            var start = Process.GetCurrentProcess().TotalProcessorTime;
            for (int pass = 0; pass < Passes; pass++)
            {
                foreach (byte[] frame in frames)
                {
                    Apply(frame);
                }
            }
            return (Process.GetCurrentProcess().TotalProcessorTime - start).TotalSeconds;
        }

        private double TimeRust(string program, string file)
        {
            var start = new ProcessStartInfo(program, $"decode \"{file}\" {Passes}")
            {
                UseShellExecute = false,
                RedirectStandardOutput = true,
            };
            using var rust = Process.Start(start);
            string[] words = rust.StandardOutput.ReadToEnd().Trim().Split(' ');
            long checksum =
                replica.Entities.Values.Sum(entity => entity.Id * (entity["hp"].AsInt64() + entity.Segment.StartTick));
            Assert.Equal(words[^1], $"{checksum}", "the checksum of the last view");
            return double.Parse(words[0], CultureInfo.InvariantCulture);
        }

        private bool AllocatesOnlyForEntering()
        {
            long steadyFrames = 0;
            long steadyBytes = 0;
            long entered = 0;
            long enteredBytes = 0;
            foreach (byte[] frame in frames)
            {
                long before = GC.GetAllocatedBytesForCurrentThread();
                Apply(frame);
                long bytes = GC.GetAllocatedBytesForCurrentThread() - before;
                if (replica.Entered.Count == 0)
                {
                    steadyFrames++;
                    steadyBytes += bytes;
                }
                else
                {
                    entered += replica.Entered.Count;
                    enteredBytes += bytes;
                }
            }
            Console.WriteLine($"{steadyFrames} steady frames allocate {steadyBytes} bytes");
            Console.WriteLine($"An entity that comes into view allocates {enteredBytes / entered} bytes");
            return steadyBytes == 0;
        }
    }
}
