/** The emoji that the picker offers, eight to a row, each with words to find it by. */
export const EMOJI = `
  👍 thumbs up yes +1, ❤️ red heart love, 😂 tears of joy laugh, 🎉 party popper tada,
  👀 eyes looking, ✅ check mark done, 🙏 folded hands thanks please, 🔥 fire,
  😀 grinning happy, 😊 smiling blush, 😉 winking, 😍 heart eyes love,
  😎 sunglasses cool, 🥳 partying birthday, 😅 sweat smile phew, 🙃 upside down,
  🤔 thinking, 😮 open mouth wow, 🤯 exploding head, 😬 grimacing,
  😢 crying sad, 😭 sobbing sad, 😡 angry, 😴 sleeping,
  👎 thumbs down no -1, 👏 clapping applause, 🙌 raised hands hooray, 👋 waving hello bye,
  👌 ok hand, 💪 strong muscle, 🤝 handshake deal, 🤞 crossed fingers luck,
  🤷 shrug, 🤦 facepalm, 🙈 see no evil monkey, 🤗 hugging,
  💯 hundred points, ⭐ star, ✨ sparkles, 💡 light bulb idea,
  🚀 rocket ship launch, 🏆 trophy win, 🎯 bullseye target, 📌 pin,
  🐛 bug, 🔧 wrench fix, ⏳ hourglass waiting, ⚠️ warning,
  ❌ cross mark no, ❓ question mark, ❗ exclamation mark, ➕ plus,
  ☕ coffee, 🍕 pizza lunch, 🎂 cake birthday, 🍻 beers cheers`
  .split(",")
  .map((entry) => {
    const [emoji, ...words] = entry.trim().split(" ");
    return { emoji, words: words.join(" ") };
  });
