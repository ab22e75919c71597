using System.Threading.Tasks;
using UnityEngine;
using Zoned.Unity;

namespace Zoned.Tests
{
    /// <summary>Shown in <c>docs/unity.md</c>.</summary>
    internal static class UnityExamples
    {
        private static readonly FieldKey Hp = new("hp");

        private static float HealthOf(Entity wolf) => wolf[Hp].AsSingle();

        public static async Task LogIn(ZonedConnection connection, string token)
        {
            connection.ClientCreated += client => client.EntityUpdated += entity => Debug.Log(HealthOf(entity));
            var result = await connection.ConnectAsync(Credential.Token(token));
            Debug.Log(result.IsOk ? $"playing in {connection.Client!.Zone!.Name}" : $"{result.Error}");
        }
    }
}
