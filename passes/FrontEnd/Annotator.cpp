#include "modfold/FrontEnd/Annotator.h"
#include "modfold/FrontEnd/Shapes.h"
#include "modfold/IR/Marks.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/Mangle.h"
#include "clang/AST/TypeLoc.h"
#include "clang/Basic/Diagnostic.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace clang;
namespace json = llvm::json;

namespace modfold {
namespace {

class Annotator : public ASTConsumer {
  void Initialize(ASTContext &Own) override { Context = &Own; }
  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    for (Decl *D : Group)
      visit(*D);
    return true;
  }
  void HandleTagDeclDefinition(TagDecl *D) override { visit(*D); }
  void HandleCXXImplicitFunctionInstantiation(FunctionDecl *D) override {
    visit(*D);
  }
  void HandleCXXStaticMemberVarInstantiation(VarDecl *D) override { visit(*D); }
  void HandleTranslationUnit(ASTContext &) override;

  void visit(Decl &D);
  void refuse(Decl &D, StringRef Why);
  void check(Decl &D);
  void refuseUnboundMarks(Decl &D);
  void note(Decl &D, StringRef Kind, const json::Value &Text);
  FunctionDecl *carrier();

  ASTContext *Context = nullptr;
  FunctionDecl *Carrier = nullptr;
  bool HasSearched = false;
  /// A type may yet be completed, and a later declaration may add marks.
  llvm::SetVector<FunctionDecl *> Functions;
  llvm::SetVector<VarDecl *> Externals;
};

} // namespace

static AnnotateAttr *noteOf(const Decl &D, StringRef Kind) {
  for (auto *Each : D.specific_attrs<AnnotateAttr>())
    if (Each->getAnnotation().starts_with(Kind))
      return Each;
  return nullptr;
}

/// The function of modfold.h, which may be in a precompiled header.
FunctionDecl *Annotator::carrier() {
  if (!std::exchange(HasSearched, true) && Context->getExternalSource())
    for (NamedDecl *Found : Context->getTranslationUnitDecl()->lookup(
             &Context->Idents.get(CarrierName)))
      Carrier = dyn_cast<FunctionDecl>(Found);
  return Carrier;
}

void Annotator::note(Decl &D, StringRef Kind, const json::Value &Text) {
  std::string Whole = llvm::formatv("{0} {1}", Kind, Text);
  if (AnnotateAttr *Old = noteOf(D, Kind))
    Old->setAnnotation(*Context, Whole);
  else
    D.addAttr(AnnotateAttr::CreateImplicit(*Context, Whole, nullptr, 0));
}

void Annotator::refuse(Decl &D, StringRef Why) {
  DiagnosticsEngine &Report = Context->getDiagnostics();
  Report.Report(D.getLocation(),
                Report.getCustomDiagID(DiagnosticsEngine::Error, "modfold: %0"))
      << Why;
  D.dropAttr<AnnotateAttr>();
}

void Annotator::check(Decl &D) {
  auto Refuse = [&](StringRef Why) { refuse(D, Why); };
  refuseUnboundMarks(D);
  if (!markOf(D))
    return;
  if (noteOf(D, SecretNote) && noteOf(D, PublicNote))
    Refuse("this is marked both secret and public");
  else if (isa<FieldDecl>(D) && cast<FieldDecl>(D).isBitField())
    Refuse("a bit-field shares its bytes, and cannot be marked; mark its "
           "struct, or make it a whole member");
  else if (!isa<VarDecl, FieldDecl, FunctionDecl>(D))
    Refuse(
        "a mark goes before a parameter, a member, a variable or a function");
  else if (isa<FunctionDecl>(D) &&
           cast<FunctionDecl>(D).getReturnType()->isVoidType())
    Refuse("a mark on a function is for its result, and this one has none; "
           "mark its parameters");
}

/// A call through a pointer, or of a pure virtual function, has no declaration
/// to show it the marks.
void Annotator::refuseUnboundMarks(Decl &D) {
  auto Refuse = [&](Decl &Marked) {
    if (markOf(Marked) && markOf(Marked)->getAnnotation() == SecretNote)
      refuse(Marked, "no indirect call can see this mark; mark the variable "
                     "that gets the secret");
  };
  auto *F = dyn_cast<FunctionDecl>(&D);
  if (F && F->isPureVirtual()) {
    Refuse(*F);
    llvm::for_each(llvm::make_pointee_range(F->parameters()), Refuse);
  }
  TypeSourceInfo *Written =
      isa<DeclaratorDecl>(D)    ? cast<DeclaratorDecl>(D).getTypeSourceInfo()
      : isa<TypedefNameDecl>(D) ? cast<TypedefNameDecl>(D).getTypeSourceInfo()
                                : nullptr;
  for (TypeLoc Part = Written && !F ? Written->getTypeLoc() : TypeLoc(); Part;
       Part = Part.getNextTypeLoc())
    if (auto Type = Part.getAs<FunctionProtoTypeLoc>())
      for (ParmVarDecl *Parameter : Type.getParams())
        if (Parameter)
          Refuse(*Parameter);
}

void Annotator::visit(Decl &D) {
  // The member of an anonymous union is declared once more in its parent.
  if (D.isInvalidDecl() || D.isTemplated() || isa<IndirectFieldDecl>(D))
    return;
  if (noteOf(D, FileNote)) {
    Carrier = cast<FunctionDecl>(&D);
    return;
  }
  if (!carrier() && !isa<LinkageSpecDecl, NamespaceDecl>(D))
    return;
  if (auto *Guard = dyn_cast<FileScopeAsmDecl>(&D);
      Guard && Carrier && Carrier->getNextDeclInContext() == Guard)
    Guard->setAsmString(StringLiteral::Create(
        *Context, "", StringLiteralKind::Ordinary, /*Pascal=*/false,
        Context->getStringLiteralArrayType(Context->CharTy, 0),
        D.getLocation()));
  check(D);
  if (auto *F = dyn_cast<FunctionDecl>(&D)) {
    for (ParmVarDecl *Parameter : F->parameters())
      check(*Parameter);
    if (Functions.insert(F))
      note(D, ContractNote, nullptr);
  } else if (auto *Friend = dyn_cast<FriendDecl>(&D)) {
    if (isa_and_nonnull<FunctionDecl>(Friend->getFriendDecl()))
      visit(*Friend->getFriendDecl());
  } else if (isa<FieldDecl>(D) ? markOf(D) != nullptr
                               : isa<VarDecl>(D) && !isa<ParmVarDecl>(D) &&
                                     hasMarkedBytes(cast<VarDecl>(D))) {
    note(D, ShapeNote, shapeOf(cast<ValueDecl>(D)));
  }
  if (auto *Variable = dyn_cast<VarDecl>(&D);
      Variable && Variable->hasExternalFormalLinkage())
    Externals.insert(Variable);
  if (auto *Scope = dyn_cast<DeclContext>(&D))
    for (Decl *Inner : Scope->noload_decls())
      visit(*Inner);
}

/// Clang writes the annotations of functions last.
void Annotator::HandleTranslationUnit(ASTContext &) {
  if (!carrier() || Context->getDiagnostics().hasErrorOccurred())
    return;
  bool IsHeader = Context->getLangOpts().CompilingPCH;
  for (FunctionDecl *F : Functions)
    if (FunctionDecl *Last = F->getMostRecentDecl();
        (IsHeader || Last->isUsed(/*CheckUsedAttr=*/false) ||
         Last->hasBody()) &&
        !Last->getReturnType()->isUndeducedType())
      note(*F, ContractNote, contractOf(*Last));
  ASTNameGenerator Names(*Context);
  json::Object Variables;
  for (VarDecl *Variable : Externals)
    if (hasMarkedBytes(*Variable))
      Variables[Names.getName(Variable)] = shapeOf(*Variable);
  note(*Carrier, FileNote, std::move(Variables));
}

std::unique_ptr<ASTConsumer> createAnnotator() {
  return std::make_unique<Annotator>();
}

} // namespace modfold
