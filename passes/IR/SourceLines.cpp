#include "modfold/IR/SourceLines.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace modfold {

static thread_local bool LinesAreUnwanted = false;

void setLinesAreUnwanted(bool Unwanted) { LinesAreUnwanted = Unwanted; }

/// Null for a loop's description that has nothing else.
static MDNode *withoutLines(MDNode *Node, DenseMap<MDNode *, MDNode *> &Done) {
  if (auto Found = Done.find(Node); Found != Done.end())
    return Found->second;
  bool IsLoop = Node->getNumOperands() && Node->getOperand(0) == Node;
  SmallVector<Metadata *> Kept(IsLoop);
  for (Metadata *Part : drop_begin(Node->operands(), IsLoop))
    if (!isa_and_nonnull<DILocation>(Part))
      Kept.push_back(isa_and_nonnull<MDNode>(Part)
                         ? withoutLines(cast<MDNode>(Part), Done)
                         : Part);
  MDNode *New = Node;
  if (IsLoop && Kept.size() == 1) {
    New = nullptr;
  } else if (IsLoop) {
    New = MDNode::getDistinct(Node->getContext(), Kept);
    New->replaceOperandWith(0, New);
  } else if (Node->isUniqued()) {
    New = MDNode::get(Node->getContext(), Kept);
  }
  return Done[Node] = New;
}

/// LLVM's StripDebugInfo would add a kind of metadata, which bitcode lists.
void dropUnwantedLines(Module &M) {
  NamedMDNode *Units = M.getNamedMetadata("llvm.dbg.cu");
  if (!LinesAreUnwanted || !Units)
    return;
  Units->eraseFromParent();
  DenseMap<MDNode *, MDNode *> Done;
  for (Function &F : M) {
    F.setSubprogram(nullptr);
    for (Instruction &I : instructions(F)) {
      I.setDebugLoc({});
      if (MDNode *Loop = I.getMetadata(LLVMContext::MD_loop))
        I.setMetadata(LLVMContext::MD_loop, withoutLines(Loop, Done));
    }
  }
  NamedMDNode *Flags = M.getModuleFlagsMetadata();
  SmallVector<MDNode *> All(Flags->operands());
  Flags->clearOperands();
  for (MDNode *Flag : All)
    if (!Flag->getOperand(1).equalsStr("Debug Info Version"))
      Flags->addOperand(Flag);
}

} // namespace modfold
