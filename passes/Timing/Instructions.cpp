#include "modfold/Timing/Instructions.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Regex.h"
#include <map>

using namespace llvm;

namespace modfold::timing {

/// Intel's list, DOIT, in both syntaxes.
static constexpr StringLiteral X86 =
    "(ad[cd]|ad[co]x|andn?|bswap|bt[crs]?|cmp|dec|inc|i?mul|mulx|lea|mov|"
    "movabs|"
    "neg|not|x?or|pop|push|ro[lr]|rorx|sa[lr]|sbb|sh[lr][dx]?|sub|test)[bwlq]?|"
    "(cmov|set)(n?([abgl]e?|[ceopsz]))?[wlq]?|mov[sz]([bwl][wlq]|xd?)|cqt?o|"
    "k(add|andn?|mov|not|x?or|xnor|(or)?test|shift[lr])[bwdq]|kunpck(bw|wd|dq)|"
    "sha(1|256)(msg[12]|nexte|rnds[24])|"
    "v?(aes((dec|enc)(last)?|imc|keygenassist)|gf2p8(affine(inv)?qb|mulb)|"
    "lddqu|mov([dq]|ddup|s[hl]dup|dq[au](8|16|32|64)?|ntdqa?)|mpsadbw|"
    "p(abs[bwdq]|ack[su]s(dw|wb)|(add|sub)([bwdq]|u?s[bw])|alignr|"
    "(andn?|x?or)[dq]?|avg[bw]|blend(vb|w|d|m[bwdq])|clmul(qdq|[lh]q[lh]qdq)|"
    "cmp(eq|gt|u)?[bwq]?|cmp(eq|gt|u)d|(ext|ins)r[bwdq]|h(add|sub)(d|s?w)|"
    "hminposuw|madd(ubsw|wd|52[lh]uq)|m(ax|in)(u[bwdq]|s[bwq])|movmskb|"
    "mov[sz]x[bwd][wdq]|mul(u?dq|h(rs|u)?w|l[wdq])|sadbw|shuf(b|d|[hl]w)|"
    "sign[bwd]|s[lr]l(v?[wdq]|dq)|srav?[wdq]|test|unpck[hl](bw|wd|dq|qdq)))|"
    "mov(aps|ups|s[sd])|xorps|"
    "v(align[dq]|blendmp[sd]|broadcast(s[sd]|[fi](128|32x[248]|64x[24]))|"
    "dbpsadbw|(extract|insert)[fi](128|32x[48]|64x[24])|movsd|"
    "pbroadcast([bwdq]|mb2q|mw2d)|perm(2[fi]128|([it]2)?([wdq]|p[sd])|ilp[sd])|"
    "plzcnt[dq]|pmov([bwdq]2m|m2[bwdq]|(u?s)?[wdq][bwd])|pro[lr]v?[dq]|"
    "psh[lr]dv?[wdq]|pternlog[dq]|ptestn?m[bwdq]|shuf[fi](32x4|64x2))";
/// LLVM picks these in place of others that are on the list.
static constexpr StringLiteral X86Exceptions =
    "(sarx|xchg|movbe|bzhi|bextr|bls(i|r|msk)|[lt]zcnt|popcnt|bs[fr])[bwlq]?|"
    "c(btw|wt[ld]|lt[dq]|bw|wde?|dqe?)|stc|clc|MULX(32|64)Hr[rm]|"
    "v?(mov(([aulh]|msk)p[sd]|ss|(lh|hl)ps)|(andn?|x?or|shuf|unpck[lh]|blendv?)"
    "p[sd]|(insert|extract)ps|pm(ax|in)sd)|vpcmpd|vtestp[sd]|"
    "(extr|insert)q|vperm([it]2)?b|vpmultishiftqb|vp?maskmov([dq]|p[sd])|"
    "vpdpwssd|vmovw|vp?expand([dq]|p[sd])|vp?(gather|scatter)[dq]([dq]|p[sd])";

/// Arm's list, DIT, without the scalable vectors.
static constexpr StringLiteral AArch64 =
    "abs|(ad[cd]|sbc|sub|and|bic|neg|ngc)s?|r?(add|sub)hn2?|add[pv]|"
    "aes([de]|i?mc)|(asr|ls[lr]|ror)v?|bcax|bf(c|i|m|xil)|bi[ft]|bsl|c?cm[np]|"
    "c(inc|inv|neg|sel|setm?|sinc|sinv|sneg)|cl[sz]|ctz|cnt|"
    "cm(eq|g[et]|h[is]|l[et]|tst)|crc32c?[bhwx]|dup|eo[nr]|eor3|extr?|fcsel|"
    "ins|"
    "ld[1-4]r?|st[1-4]|(ld|st)n?p|ldpsw|ldu?r(s?[bh]|sw)?|stu?r[bh]?|"
    "m(add|sub|neg|ul|l[as]|ov|vn)|not|or[nr]|pmul(l2?)?|rax1|rbit|"
    "rev(16|32|64)?|r?shrn2?|shl(l2?)?|s[lr]i|sha(1|256|512)[a-z0-9]+|"
    "sm[34][a-z0-9]+|sqr?dmulh|sqrdmlah|tb[lx]|(trn|uzp|zip)[12]|tst|xar|xtn2?|"
    "[su](ab[ad](l2?)?|adalp|add([lw]2?|lp|lv)|sub[lw]2?|bf(iz|m|x)|dot|"
    "h(add|sub)|m(add|sub|neg)l|m(ax|in)[pv]?|m(ul|la|ls)l2?|mulh|r?sh[lr]|"
    "r?sra|shll2?|xt[bhw]|xtl2?|mov)";
static constexpr StringLiteral AArch64Exceptions =
    "mrs|msr|fmov|mov[ik]|mvni|[su]q(add|sub)|[su]qxtu?n2?|[su]rhadd";

/// ARMv7 has no list. These are the instructions of AArch64's kinds.
static constexpr StringLiteral ARM =
    "((ad[cd]|sbc|sub|rs[bc]|and|bic|eor|or[nr]|asr|ls[lr]|ror|rrx|mov|mvn|neg|"
    "mul|ml[as]|[su]m(ul|la)l)s?|(add|sub|mov)w|movt|cm[np]|t(st|eq)|clz|rbit|"
    "rev(16|sh)?|bf[ci]|[su]bfx|[su]xta?(b|h|b16)|pkh(bt|tb)|umaal|"
    "sm(ul|lal?)[btw][bt]|smm(ul|l[as])r?|sm(ua|us|la|ls)l?dx?|[su]sat)"
    "(eq|ne|c[cs]|h[is]|l[eost]|mi|pl|v[cs]|g[et])?|it[te]*|mrs|msr|"
    "(ld|st)r(s?[bh]|d)?|c(s?(inc|inv|neg)|sel|setm?)|(asr|ls[lr])l|"
    "PIC(LD|ST)R(S?[BH])?|"
    "v(ldr|str|(ld|st)[1-4]|mov[ln]?|mvn|dup|ext|swp|trn|uzp|zip|rev(16|32|64)|"
    "tb[lx]|and|bic|eor|or[nr]|bi[ft]|bsl|tst|cnt|cl[sz]|r?(add|sub)hn|"
    "p?add[lw]?|padal|sub[lw]?|h(add|sub)|rhadd|ab[ad]l?|abs|neg|p?m(ax|in)|"
    "m(ul|la|ls)l?|qr?dmulh|q(add|sub)|qmovu?n|r?sh[lr]|shll|r?shrn|r?sra|"
    "s[lr]i|c(eq|g[et]|l[et]))";

/// RISC-V's list, Zkt, with the other names of the same instructions.
static constexpr StringLiteral RISCV =
    "(add|sub|s[lr]l|sra|ro[lr])i?w?|(and|x?or|slt)i?|slti?u|mul(w|h(s?u)?)?|"
    "mv|not|negw?|sext|zext|s(eq|ne|lt|gt)z|li|lui|andn|orn|xnor|clmulh?|"
    "pack[hw]?|b?rev8|(un)?zip|xperm[48]|czero|(aes(32|64)|sha(256|512)|sm[34])"
    "[a-z0-9]+";
static constexpr StringLiteral RISCVExceptions =
    "l[bhwd]u?|s[bhwd]|f[ls][wd]|fmv|sh[123]add|m(ax|in)u?|(c[lt]z|cpop)w?|"
    "b(clr|ext|inv|set)i?";

bool takesSecrets(const Triple &Machine, StringRef Mnemonic) {
  // A linker runs the plugin on several threads.
  static thread_local std::map<Triple::ArchType, Regex> Lists;
  auto [List, IsNew] = Lists.try_emplace(Machine.getArch());
  if (IsNew)
    List->second =
        Regex(("^(" +
               (Machine.isX86()       ? X86 + "|" + X86Exceptions
                : Machine.isAArch64() ? AArch64 + "|" + AArch64Exceptions
                : Machine.isRISCV()   ? RISCV + "|" + RISCVExceptions
                : Machine.isARM() || Machine.isThumb() ? Twine(ARM)
                                                       : Twine("$.")) +
               ")$")
                  .str());
  // Arm's vector instructions take floating point under the same names.
  auto [Name, Suffix] = Mnemonic.split('.');
  if ((Machine.isARM() || Machine.isThumb()) && Suffix.starts_with("f") &&
      Name != "vmov")
    return false;
  static thread_local std::map<Triple::ArchType, StringMap<bool>> Answers;
  auto [Answer, IsOpen] = Answers[Machine.getArch()].try_emplace(Name);
  return IsOpen ? Answer->second = List->second.match(Name) : Answer->second;
}

/// Whether the text between brackets has only numbers and such operands.
static bool isSafeAddress(StringRef Text,
                          function_ref<bool(unsigned)> IsAddress) {
  while (!Text.empty()) {
    unsigned Operand;
    if (Text.consume_front("$$"))
      continue;
    if (Text.consume_front("$")) {
      bool IsBraced = Text.consume_front("{");
      if (Text.consumeInteger(10, Operand) || !IsAddress(Operand))
        return false;
      Text = IsBraced ? Text.split('}').second : Text;
      continue;
    }
    StringRef Word = Text.take_while(isAlnum);
    if (!Word.empty() && !isDigit(Word.front()) &&
        !is_contained({"rip", "rsp", "sp", "lsl", "uxtw", "sxtw"},
                      Word.lower()))
      return false;
    Text = Text.drop_front(std::max<size_t>(Word.size(), 1));
  }
  return true;
}

/// The multiply-add extensions have no names in the assembler.
static bool isKnownDirective(const Triple &Machine, StringRef Line) {
  return Line == ".att_syntax" || Line == ".intel_syntax noprefix" ||
         (Machine.isRISCV() && (Line.starts_with(".insn r4 0x7b, 7,") ||
                                Line.starts_with(".insn r 0x2b, 7,")));
}

std::optional<std::string> objectionTo(const Triple &Machine,
                                       StringRef Assembly,
                                       function_ref<bool(unsigned)> IsAddress) {
  StringRef Comment = Machine.isAArch64()                    ? "//"
                      : Machine.isARM() || Machine.isThumb() ? "@"
                                                             : "#";
  SmallVector<StringRef> Statements;
  for (StringRef Line : split(Assembly, '\n'))
    append_range(Statements, split(Line.split(Comment).first, ';'));
  for (StringRef Statement : Statements) {
    Statement = Statement.trim();
    if (Statement.empty() || isKnownDirective(Machine, Statement) ||
        (Statement.starts_with("/*") &&
         Statement.find("*/") + 2 == Statement.size()))
      continue;
    StringRef Name = Statement.take_until(isSpace);
    // These are safe only as the compiler uses them.
    bool IsSpecial = Name.starts_with_insensitive("push") ||
                     Name.starts_with_insensitive("pop") ||
                     Name.equals_insensitive("msr") ||
                     Name.contains_insensitive("maskmov") ||
                     Name.contains_insensitive("gather") ||
                     (Machine.isX86() && Statement == Name &&
                      Name.starts_with_insensitive("movs"));
    if (IsSpecial || !takesSecrets(Machine, Name.lower()))
      return ("has '" + Name +
              "', which is not known to take the same time for all operands")
          .str();
    // Arm's vector instructions may name their lanes in brackets too.
    for (StringRef Rest = Statement; !(Rest = Rest.drop_until([](char C) {
                                        return C == '(' || C == '[';
                                      })).empty();) {
      StringRef Inside =
          Rest.take_until([](char C) { return C == ')' || C == ']'; });
      bool IndexesBits = Machine.isX86() && Name.starts_with_insensitive("bt");
      if (IndexesBits || !isSafeAddress(Inside, IsAddress))
        return ("has an address that is not known to be public, in '" +
                Statement + "'")
            .str();
      Rest = Rest.drop_front(Inside.size());
    }
  }
  return std::nullopt;
}

} // namespace modfold::timing
