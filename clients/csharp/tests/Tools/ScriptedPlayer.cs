using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Zoned.Tests
{
    /// <summary>Acts like <c>zoned play</c>: it reads a command a line, and answers each with a line of JSON.</summary>
    internal sealed class ScriptedPlayer
    {
        /// <summary>How near is there, in world units.</summary>
        private const double Arrived = 0.005;

        /// <summary>A walk ends once it has come no nearer than this in a second of the zone's time.</summary>
        private const double Progress = 0.1;

        private readonly ZonedClient client;
        private readonly List<GameMessage> messages = new();

        private ScriptedPlayer(ZonedClient client)
        {
            this.client = client;
            client.MessageReceived += messages.Add;
        }

        public static int Run(string url, string name)
        {
            using var input = new StreamReader(Console.OpenStandardInput(), Encoding.UTF8);
            using var output = new StreamWriter(Console.OpenStandardOutput()) { AutoFlush = true };
            return Run(url, name, input, output);
        }

        public static int Run(string url, string name, TextReader input, TextWriter output)
        {
            using var client = new ZonedClient(url, Credential.Name(name));
            var player = new ScriptedPlayer(client);
            bool isPlaying = player.Finish(client.ConnectAsync()).IsOk;
            while (isPlaying && player.Finish(Task.Run(input.ReadLine)) is { } line)
            {
                if (line.Trim().Length > 0)
                {
                    output.WriteLine(player.Execute(line.Trim()).EndObject());
                    isPlaying = client.Ending == null;
                }
            }
            if (!isPlaying)
            {
                Console.Error.WriteLine($"error: {client.Ending}");
                return 1;
            }
            var leaving = client.LeaveAsync();
            player.PollUntil(() => leaving.IsCompleted);
            return 0;
        }

        private static JsonWriter Ok() => new JsonWriter().BeginObject().Key("ok").Literal("true");

        private static JsonWriter Refusal(string reason) =>
            new JsonWriter().BeginObject().Key("ok").Literal("false").Key("reason").Value(reason);

        private static JsonWriter Record(JsonWriter json, string state, int value, ulong revision) =>
            json.Key("state").Value(state).Key("value").Value(value).Key("revision").Literal($"{revision}");

        private static bool IsNumber(string word, out double number) =>
            double.TryParse(word, NumberStyles.Float, CultureInfo.InvariantCulture, out number)
                && double.IsFinite(number);

        private JsonWriter Execute(string line)
        {
            string[] words = line.Split((char[]?)null, 3, StringSplitOptions.RemoveEmptyEntries);
            string rest = words.ElementAtOrDefault(2) ?? "";
            switch (words[0])
            {
                case "walk" when words.Length == 3 && IsNumber(words[1], out double x) && IsNumber(rest, out double z):
                    Walk(new GroundVector(x, z));
                    return client.Ending == null ? Whereabouts() : Refusal(client.Ending.Reason);
                case "use" when words.Length > 1:
                    var used = Finish(client.InteractAsync(words[1], rest));
                    return used.IsOk
                        ? Record(Ok(), used.State, used.Value, used.Revision)
                        : Refusal(used.Error!.Reason);
                case "send" when words.Length > 1:
                    var sent = client.SendMessage(words[1], rest);
                    return sent.IsOk ? Ok() : Refusal(sent.Error!.Reason);
                case "messages":
                    return Messages();
                case "look":
                    var ready = Finish(client.WaitUntilAsync(() => client.HasAllItems));
                    return ready.IsOk ? Look() : Refusal(ready.Error!.Reason);
                default:
                    return Refusal("bad_command").Key("message")
                        .Value("expected one of: walk X Z, use PLACEMENT [VERB], look, send KIND [TEXT], messages");
            }
        }

        /// <summary>Walks until the player has arrived, is stuck or has changed zone.</summary>
        private void Walk(GroundVector target)
        {
            string zoneName = client.Zone!.Name;
            var zone = client.Zone;
            double best = double.PositiveInfinity;
            long bestTick = 0;
            // A stuck player gets no frames, so the steer is repeated to hear from the zone.
            while (SteerAndWait(Intent.Target(target)) && client.Zone.Name == zoneName)
            {
                var segment = client.Avatar!.Segment;
                double distance = (client.Zone.Extrapolate(segment, client.Tick).Ground - target).Length;
                if (client.Zone != zone || distance < best - Progress)
                {
                    zone = client.Zone;
                    best = distance;
                    bestTick = client.Tick;
                }
                if ((distance <= Arrived && segment.Velocity.Length == 0)
                    || (client.Tick - bestTick) * zone.TickMs >= 1000)
                {
                    break;
                }
            }
            SteerAndWait(Intent.Stop);
        }

        private bool SteerAndWait(Intent intent)
        {
            uint number = client.Steer(intent);
            return Finish(client.WaitUntilAsync(() => client.Avatar!["steered"].AsUInt32() == number)).IsOk;
        }

        private JsonWriter Whereabouts()
        {
            var at = client.ServerPosition(client.Avatar!);
            var json = Ok().Key("zone").Value(client.Zone!.Name).Key("at").BeginArray();
            foreach (double coordinate in new[] { at.X, at.Y, at.Z })
            {
                json.Literal(coordinate.ToString("0.0##", CultureInfo.InvariantCulture));
            }
            return json.EndArray();
        }

        private JsonWriter Look()
        {
            var json = Whereabouts().Key("inventory").BeginObject();
            foreach (var count in client.Inventory)
            {
                json.Key(count.Key).Literal($"{count.Value}");
            }
            json.EndObject().Key("items").BeginArray();
            foreach (var item in client.Items.OrderBy(item => item.Id, StringComparer.Ordinal))
            {
                json.BeginObject().Key("id").Value(item.Id).Key("kind").Value(item.Kind).Key("data")
                    .Literal(item.Data.ToString()).EndObject();
            }
            json.EndArray().Key("objects").BeginObject();
            foreach (var bound in client.Objects)
            {
                Record(json.Key(bound.Placement).BeginObject(), bound.State, bound.Value, bound.Revision).EndObject();
            }
            json.EndObject().Key("players").BeginArray();
            var others = client.Entities.Where(entity => entity.Archetype.IsPlayer && entity != client.Avatar);
            foreach (string name in others.Select(other => other.Name).OrderBy(name => name, StringComparer.Ordinal))
            {
                json.Value(name);
            }
            return json.EndArray();
        }

        private JsonWriter Messages()
        {
            var json = Ok().Key("messages").BeginArray();
            messages.ForEach(
                message =>
                    json.BeginObject().Key("kind").Value(message.Kind).Key("text").Value(message.Text).EndObject());
            messages.Clear();
            return json.EndArray();
        }

        private T Finish<T>(Task<T> task)
        {
            PollUntil(() => task.IsCompleted);
            return task.Result;
        }

        private void PollUntil(Func<bool> condition)
        {
            client.Poll();
            while (!condition())
            {
                Thread.Sleep(5);
                client.Poll();
            }
        }
    }
}
