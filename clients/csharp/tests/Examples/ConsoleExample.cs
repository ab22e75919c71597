using System;
using System.Threading;
using System.Threading.Tasks;

namespace Zoned.Tests
{
    /// <summary>Shown in <c>docs/unity.md</c>.</summary>
    internal static class ConsoleExample
    {
        public static void Run(string url)
        {
            using var client = new ZonedClient(url, Credential.Name("ann"));
            client.ObjectChanged += thing => Console.WriteLine($"{thing.Placement} is now {thing.State}");

            var game = PlayAsync(client);
            while (!game.IsCompleted)
            {
                client.Poll();
                Thread.Sleep(10);
            }
            game.GetAwaiter().GetResult();

            static async Task PlayAsync(ZonedClient client)
            {
                var result = await client.ConnectAsync();
                if (result.IsOk)
                {
                    result = await client.InteractAsync("cache");
                }
                Console.WriteLine(result.IsOk ? $"I have {client.Inventory["gold"]} gold" : $"{result.Error}");
                await client.LeaveAsync();
            }
        }
    }
}
