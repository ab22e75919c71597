using System;
using System.IO;
using System.Linq;
using UnityEngine;
using Zoned.Unity;

namespace Zoned.Tests
{
    /// <summary>The Unity layer, against our stubs.</summary>
    internal static class UnityTests
    {
        [Test]
        public static void PositionsAndRotationsAgreeAcrossTheAxes()
        {
            var ahead = new Vector3(0, 0, 1);
            Assert.Equal(new Vector3(1, 2, -3), new Vec3(1, 2, 3).ToUnity());
            foreach (double yaw in new[] { 0, 0.5, Math.PI / 2, -2 })
            {
                var facing = new Vec3(Math.Sin(yaw), 0, Math.Cos(yaw));
                Assert.Near(facing, (Axes.YawToUnity(yaw) * ahead).ToZoned(), 1e-5);
                var unity = facing.ToUnity();
                double back = Axes.YawToZoned(MathF.Atan2(unity.x, unity.z) * 180 / MathF.PI);
                Assert.Near(facing, new Vec3(Math.Sin(back), 0, Math.Cos(back)), 1e-5);
            }

            var tilted = System.Numerics.Quaternion.CreateFromYawPitchRoll(0.3f, 0.7f, 1.1f);
            var converted = new Quat(tilted.X, tilted.Y, tilted.Z, tilted.W).ToUnity();
            foreach (var own in new[] { ahead, new Vector3(0, 1, 0) })
            {
                var onServer =
                    System.Numerics.Vector3.Transform(new System.Numerics.Vector3(own.x, own.y, own.z), tilted);
                Assert.Near(new Vec3(onServer.X, onServer.Y, onServer.Z), (converted * own).ToZoned(), 1e-5);
            }
        }

        [Test]
        public static void PrefabsFollowTheView()
        {
            var gateway = Scene(out var binder);
            var lid = new GameObject();
            var gold = new GameObject();
            var chestPrefab = new GameObject();
            chestPrefab.AddComponent<ZonedEntity>().Variants.AddRange(
                new[] { new NamedObject("shut", lid), new NamedObject("open", gold) });
            binder.Definitions.Add(new NamedObject(" chest ", chestPrefab));
            binder.Archetypes.Add(new NamedObject("player", new GameObject()));
            gateway.Admit();
            gateway.Send(
                TestFrame.Next().EnterObject(1, "cache").EnterPlayer(2, "bob", "", 20, 30).Turn(2, 20, 30, 10)
                    .EnterWolf(3, 1, 1).EnterWolf(4, 1, 1));
            Assert.Logged(
                FakeEngine.Console,
                "warning: zoned: the Prefab Binder has no entry for wolf, which is therefore not shown");

            var client = gateway.Client;
            var chest = binder.Find(client.Entities.Find(1)!)!;
            var bob = binder.Find(client.FindPlayer("bob")!)!;
            Assert.True(lid.activeSelf && !gold.activeSelf && chest.LevelObject!.Placement == "cache");
            gateway.Wait(1000);
            Assert.Near(new Vec3(21, 0, 30), bob.transform.position.ToZoned(), 0.01);

            gateway.Send(TestFrame.Next().SetState(1, "open").Leave(2));
            Assert.True(!lid.activeSelf && gold.activeSelf && bob == null);

            // The game may destroy an instance itself, and a domain reload disables everything.
            var avatar = binder.Find(client.Avatar!)!;
            UnityEngine.Object.Destroy(avatar.gameObject);
            gateway.Wait(1);
            FakeEngine.Disable(binder.gameObject);
            Assert.True(chest == null && client.Ending!.Reason == ZonedError.Left && gateway.Socket.IsDisposed);
            Assert.Logged(FakeEngine.Console);
        }

        [Test]
        public static void FaultsGoToTheConsole()
        {
            var gateway = Scene(out var binder);
            binder.AvatarPrefab = new GameObject();
            binder.Definitions.Add(new NamedObject("unheard.of", null!));
            gateway.Admit();
            gateway.Client.EventReceived += _ => throw new ArithmeticException("the game's own bug");
            gateway.Say("{\"event\": {}}");
            gateway.Send(TestFrame.Next().EnterObject(1, "mystery", "unheard.of"));
            gateway.Wait(2000);
            gateway.Send(new byte[] { 1, 6 });
            Assert.Logged(
                FakeEngine.Console,
                "exception: the game's own bug",
                "warning: zoned: 1 objects are bound and 0 resolved; the content lacks unheard.of",
                "warning: zoned: the server broke the protocol: unknown record kind 6 (protocol_error)");
        }

        [Test]
        public static void AScriptsAwakeIsInTimeToSetUpTheLoginByName()
        {
            using var server = new Server("demo");
            var scene = new GameObject();
            var connection = scene.AddComponent<ZonedConnection>();
            connection.Url = server.Url;
            FakeEngine.Awake(scene);
            FakeEngine.Enable(scene);

            // Unity has enabled the connection by the time that a script of the game can reach it.
            int created = 0;
            connection.ClientCreated += _ => created++;
            connection.PlayerName = "bob";
            FakeEngine.Start(scene);
            Assert.Equal(1, created);
            server.PollUntil(() => connection.Client!.Status == ClientStatus.Playing, () => FakeEngine.Update(scene));
            Assert.Equal("bob", connection.Client!.Player);

            FakeEngine.Disable(scene);
            FakeEngine.Enable(scene);
            Assert.Equal(2, created);
            FakeEngine.Disable(scene);
        }

        [Test]
        public static void ALoginBeforeStartIsKept()
        {
            var gateway = Scene(out var binder);
            var client = gateway.Client;
            FakeEngine.Start(binder.gameObject);
            Assert.True(binder.GetComponent<ZonedConnection>().Client == client && client.Ending == null);
        }

        [Test]
        public static void TheSampleOpensTheDemosChestAndWalks()
        {
            using var server = new Server("demo");
            var scene = new GameObject();
            var connection = scene.AddComponent<ZonedConnection>();
            var binder = scene.AddComponent<PrefabBinder>();
            scene.AddComponent<KeyboardPlayer>();
            connection.Url = server.Url;
            binder.Archetypes.Add(new NamedObject("player", new GameObject()));
            binder.Definitions.Add(new NamedObject("chest", new GameObject()));
            FakeEngine.Awake(scene);
            FakeEngine.Enable(scene);
            FakeEngine.Start(scene);
            var client = connection.Client!;

            void RunUntil(Func<bool> condition) => server.PollUntil(condition, () => FakeEngine.Update(scene));

            RunUntil(() => client.Objects.Find("cache") != null);
            FakeEngine.PressedKey = KeyCode.E;
            RunUntil(() => FakeEngine.Console.Contains("cache is now open"));
            Assert.Equal("open", binder.Find(client.Objects.Find("cache")!.Entity)!.LevelObject!.State);

            // Down on the keyboard is towards the camera, which is south on the map.
            FakeEngine.Axes["Vertical"] = -1;
            RunUntil(
                () => client.Avatar!.Segment.Velocity.Z > 1 && binder.Find(client.Avatar)!.transform.position.z < -19);
            FakeEngine.Axes.Clear();
            FakeEngine.Disable(scene);
            Assert.True(!FakeEngine.Console.Exists(line => line.StartsWith("exception", StringComparison.Ordinal)));
        }

        [Test]
        public static void TheManualShowsOnlyCodeThatIsCompiled()
        {
            static string Squeezed(string code) => string.Concat(code.Where(letter => !char.IsWhiteSpace(letter)));

            var files = Directory.GetFiles("clients/csharp/tests/Examples").Concat(
                Directory.GetFiles("clients/csharp/package/Samples~/QuickStart", "*.cs"));
            string compiled = Squeezed(string.Concat(files.Select(File.ReadAllText)));
            var blocks = File.ReadAllText("docs/unity.md").Split("```csharp").Skip(1)
                .Select(rest => rest.Split("```")[0]).ToList();
            Assert.True(blocks.Count > 0);
            blocks.ForEach(block => Assert.True(compiled.Contains(Squeezed(block)), $"a source file has {block}"));
        }

        private static FakeGateway Scene(out PrefabBinder binder)
        {
            var scene = new GameObject();
            var gateway = new FakeGateway { Poll = () => FakeEngine.Update(scene) };
            var connection = scene.AddComponent<ZonedConnection>();
            binder = scene.AddComponent<PrefabBinder>();
            connection.ClientCreated += client => gateway.Client = client;
            FakeEngine.Console.Clear();
            FakeEngine.Awake(scene);
            FakeEngine.Update(scene);
            _ = connection.ConnectAsync(Credential.Token("jwt"), gateway.Options);
            return gateway;
        }
    }
}
