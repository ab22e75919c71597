using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;

namespace Zoned.Tests
{
    /// <summary>Against a real server, over real sockets.</summary>
    internal static class LiveTests
    {
        [Test]
        public static void TwoPlayersSeeEachOtherAndOneOpensAChest()
        {
            using var server = new Server();
            var ann = server.Join("ann");
            server.PollUntil(() => ann.Binding is { Bound: 6, Resolved: 6 } && ann.RoundTripMs != null);
            var opened = server.Finish(ann.InteractAsync("cache"));
            Assert.Equal(
                "open 1 open 10",
                $"{opened.State} {opened.Revision} {ann.Objects.Find("cache")!.State} {ann.Inventory["gold"]}");
            Assert.Equal("out_of_reach", server.Finish(ann.InteractAsync("gate")).Error!.Reason);
            Assert.Equal("reset_refused", server.Finish(ann.ResetAsync()).Error!.Reason);

            var bob = server.Join("bob");
            bob.Steer(Intent.Target(new GroundVector(9.5, 12)));
            server.PollUntil(
                () =>
                    ann.FindPlayer("bob") is { } seen
                        && (ann.DrawnPosition(seen) - new Vec3(9.5, 0, 12)).Length < 0.01);
            var leaving = bob.LeaveAsync();
            server.PollUntil(() => leaving.IsCompleted && ann.FindPlayer("bob") == null);

            server.Join("ann");
            server.PollUntil(() => ann.Ending != null);
            Assert.Equal("taken_over", ann.Ending!.Reason);
        }

        [Test]
        public static void AClientResumesThroughARestartAndItsRequestRunsOnce()
        {
            using var server = new Server();
            var ann = server.Join("ann", new ClientOptions { ResumeTimeout = TimeSpan.FromMinutes(2) });
            var log = new List<string>();
            ann.StatusChanged += status => log.Add($"{status}");
            var opening = ann.InteractAsync("cache");
            server.Kill();
            server.PollUntil(() => ann.Status == ClientStatus.Resuming);
            Assert.Contains("could not be made", server.Finish(server.Client("bob").ConnectAsync()).Error!.Message);
            server.Start();

            Assert.Equal(1UL, server.Finish(opening).Revision);
            server.Finish(ann.WaitUntilAsync(() => ann.Objects.Find("cache")?.State == "open"));
            Assert.Equal(10UL, ann.Inventory["gold"]);
            Assert.Logged(log, "Resuming", "Playing");
        }

        [Test]
        public static void ItemsAndMessagesArrive()
        {
            using var server = new Server();
            var ann = server.Join("ann");
            string id = server.Give("ann", "sword", "{\"damage\":7.5}");
            server.PollUntil(() => ann.HasAllItems && ann.Items.Find(id) != null);
            Assert.Equal(7.5, ann.Items.Find(id)!.Data["damage"].AsDouble());

            // It is longer than one read of the socket.
            byte[] payload = Enumerable.Range(0, 8192).Select(index => (byte)index).ToArray();
            GameMessage? echo = null;
            ann.MessageReceived += message => echo = message;
            ann.SendMessage("echo", payload);
            server.PollUntil(() => echo != null);
            Assert.True(echo!.Payload.Span.SequenceEqual(payload));
        }

        [Test]
        public static void PredictionAgreesWithTheServerAtAWallAndAReportThroughItIsCorrected()
        {
            using var server = new Server();
            var ann = server.Join("ann");
            var wall = new Vec3(19.1, 0, 10);
            ann.Steer(Intent.Direction(new GroundVector(1, 0)));
            server.PollUntil(
                () =>
                    (ann.Avatar!.Segment.Origin - wall).Length < 0.01 && (ann.PredictedPosition - wall).Length < 0.01);

            Vec3? corrected = null;
            ann.Corrected += correction => corrected = correction.Position;
            ann.Steer(Intent.Report(new Vec3(21, 0, 10), yaw: 1.5));
            server.PollUntil(() => corrected != null);
            Assert.Near(wall, corrected!.Value, 0.01);
        }

        [Test]
        public static void AScriptWalksThroughAPortal()
        {
            using var server = new Server();
            using var output = new StringWriter();
            using var script = new StringReader(
                "use cache\nwalk 7 10.5\n\nsend echo hi  there\nwalk 5 17\nmessages\nuse nothing\nwalk far\nlook\n");
            Assert.Equal(0, ScriptedPlayer.Run(server.Url, "ann", script, output));
            var lines = output.ToString().Split('\n', StringSplitOptions.RemoveEmptyEntries).Select(JsonValue.Parse)
                .ToList();
            Assert.Equal("{\"ok\":true,\"state\":\"open\",\"value\":0,\"revision\":1}", $"{lines[0]}");
            Assert.Near(new Vec3(7, 0, 10.5), lines[1]["at"].AsVec3());
            Assert.Contains("crypt:", lines[3]["zone"].AsString());
            Assert.Equal("[{\"kind\":\"echo\",\"text\":\"hi  there\"}]", $"{lines[4]["messages"]}");
            Assert.Equal(
                "unknown_object bad_command", $"{lines[5]["reason"].AsString()} {lines[6]["reason"].AsString()}");
            Assert.True(
                lines[7]["inventory"]["gold"].AsInt32() == 10
                    && lines[7]["objects"]["hoard"]["state"].AsString() == "closed");
        }

        [Test]
        public static void TheManualsConsoleProgramOpensTheChest()
        {
            using var server = new Server("demo");
            using var output = new StringWriter();
            var console = Console.Out;
            Console.SetOut(output);
            try
            {
                ConsoleExample.Run(server.Url);
            }
            finally
            {
                Console.SetOut(console);
            }
            Assert.Equal("cache is now open\nI have 10 gold\n", output.ToString());
        }
    }
}
