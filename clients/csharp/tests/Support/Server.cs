using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Zoned.Tests
{
    /// <summary>A real <c>zoned dev</c> with the tests' game, and the clients that play on it.</summary>
    internal sealed class Server : IDisposable
    {
        private static readonly TimeSpan Timeout = TimeSpan.FromSeconds(90);

        private readonly string data = Path.Combine(Path.GetTempPath(), $"zoned-{Guid.NewGuid()}");
        private readonly List<ZonedClient> clients = new();
        private readonly string world;
        private readonly string game;
        private string address = "127.0.0.1:0";
        private string adminUrl = "";
        private Process? process;

        public Server(string world = "smoke", string game = "1")
        {
            this.game = game;
            this.world = world;
            Start();
        }

        public string Url => $"ws://{address}";

        /// <summary>A restart keeps the data and the players' port.</summary>
        public void Start()
        {
            process = Launch(
                "dev",
                $"services/zoned/worlds/{world}",
                "--listen",
                address,
                "--admin-listen",
                "127.0.0.1:0",
                "--data",
                data);
            while (process.StandardOutput.ReadLine() is { } line)
            {
                string[] words = line.Split(' ', StringSplitOptions.RemoveEmptyEntries);
                if (words.Length > 1 && words[0] == "players")
                {
                    address = new Uri(words[1]).Authority;
                }
                else if (words.Length > 1 && words[0] == "admin")
                {
                    adminUrl = words[1];
                    return;
                }
            }
            throw new InvalidOperationException("the server did not start");
        }

        public void Kill()
        {
            process?.Kill();
            process?.WaitForExit();
            process?.Dispose();
            process = null;
        }

        /// <summary>Makes a unique item, and returns its id.</summary>
        public string Give(string player, string kind, string json)
        {
            using var admin = Launch("admin", "--url", adminUrl, "--json", "give", player, kind, json);
            return JsonValue.Parse(admin.StandardOutput.ReadToEnd())["id"].AsString();
        }

        public ZonedClient Client(string name, ClientOptions? options = null)
        {
            clients.Add(new ZonedClient(Url, Credential.Name(name), options));
            return clients[^1];
        }

        public ZonedClient Join(string name, ClientOptions? options = null)
        {
            var client = Client(name, options);
            Assert.Equal("ok", Finish(client.ConnectAsync()).ToString());
            return client;
        }

        public T Finish<T>(Task<T> task)
        {
            PollUntil(() => task.IsCompleted);
            return task.Result;
        }

        /// <summary>Runs the game's loop for all clients, and then the caller's own frame.</summary>
        public void PollUntil(Func<bool> condition, Action? frame = null)
        {
            var watch = Stopwatch.StartNew();
            while (!condition())
            {
                Assert.True(watch.Elapsed < Timeout, "the wait ends in time");
                Thread.Sleep(2);
                clients.ForEach(client => client.Poll());
                frame?.Invoke();
            }
        }

        public void Dispose()
        {
            clients.ForEach(client => client.Dispose());
            Kill();
            Directory.Delete(data, recursive: true);
        }

        private Process Launch(params string[] arguments)
        {
            string binary = Environment.GetEnvironmentVariable("ZONED_TEST_BINARY")
                ?? throw new InvalidOperationException("run this through scripts/test-csharp");
            var start = new ProcessStartInfo(binary) { UseShellExecute = false, RedirectStandardOutput = true };
            // Mono ignores ArgumentList.
            start.Arguments = string.Join(" ", arguments.Select(word => $"\"{word.Replace("\"", "\\\"")}\""));
            start.Environment.Clear();
            start.Environment["ZONED_TEST_GAME"] = game;
            start.Environment["ZONED_LOG"] = "warn";
            return Process.Start(start);
        }
    }
}
