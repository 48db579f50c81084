#include "modfold/FrontEnd/Shapes.h"
#include "modfold/IR/Marks.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/Expr.h"
#include "clang/AST/RecordLayout.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
namespace json = llvm::json;

namespace modfold {

/// Beyond these pointers, only the access to a member shows its mark.
static constexpr unsigned MaxLinkDepth = 3;
/// For one array, and for a nest of them. Later elements are secret as a whole
/// if any member is.
static constexpr int64_t MaxElements = 512, MaxNestedElements = 2048;

const AnnotateAttr *markOf(const Decl &D) {
  const AnnotateAttr *Last = nullptr;
  for (const auto *Each : D.specific_attrs<AnnotateAttr>())
    if (Each->getAnnotation() == SecretNote ||
        Each->getAnnotation() == PublicNote)
      Last = Each;
  return Last;
}

/// Clang would keep the layout of half a definition, and use it for the whole.
static const RecordDecl *recordOf(QualType Ty) {
  const RecordDecl *Record = Ty->getAsRecordDecl();
  Record = Record ? Record->getDefinition() : nullptr;
  return Record && Record->isCompleteDefinition() && !Record->isInvalidDecl() &&
                 !Record->isDependentType()
             ? Record
             : nullptr;
}

static bool isAddress(QualType Ty) {
  return Ty->isPointerType() || Ty->isReferenceType();
}

/// Visits the bases and the members of \p Record with their offsets. A base has
/// no declaration.
static void visitMembers(
    const RecordDecl &Record,
    llvm::function_ref<void(QualType, const FieldDecl *, int64_t)> Do) {
  const ASTContext &Context = Record.getASTContext();
  const ASTRecordLayout &Layout = Context.getASTRecordLayout(&Record);
  if (const auto *Class = dyn_cast<CXXRecordDecl>(&Record))
    for (const CXXBaseSpecifier &Base : Class->bases())
      if (!Base.isVirtual())
        Do(Base.getType(), nullptr,
           Layout.getBaseClassOffset(Base.getType()->getAsCXXRecordDecl())
               .getQuantity());
  for (const FieldDecl *Field : Record.fields())
    Do(Field->getType(), Field,
       int64_t(Layout.getFieldOffset(Field->getFieldIndex()) /
               Context.getCharWidth()));
}

using MemberTest = llvm::function_ref<bool(QualType, const FieldDecl *)>;

static bool anyMember(QualType Ty, MemberTest Holds) {
  const RecordDecl *Record = recordOf({Ty->getBaseElementTypeUnsafe(), 0});
  bool Found = false;
  if (Record)
    visitMembers(*Record, [&](QualType Inner, const FieldDecl *Field, int64_t) {
      Found = Found || Holds(Inner, Field) || anyMember(Inner, Holds);
    });
  return Found;
}

static bool hasMarkedMembers(QualType Ty, unsigned Links = 0) {
  QualType Element(Ty->getBaseElementTypeUnsafe(), 0);
  if (isAddress(Element))
    return Links && hasMarkedMembers(Element->getPointeeType(), Links - 1);
  return anyMember(Ty, [&](QualType Inner, const FieldDecl *Field) {
    return (Field && markOf(*Field)) ||
           (isAddress({Inner->getBaseElementTypeUnsafe(), 0}) &&
            hasMarkedMembers(Inner, Links));
  });
}

static const FieldDecl *firstSecretIn(QualType Ty) {
  const FieldDecl *First = nullptr;
  anyMember(Ty, [&](QualType Inner, const FieldDecl *Field) {
    if (Field && markOf(*Field) && !isAddress(Inner) &&
        markOf(*Field)->getAnnotation() == SecretNote)
      First = Field;
    return First != nullptr;
  });
  return First;
}

static bool hasAddresses(QualType Ty) {
  auto Holds = [](QualType Inner, const FieldDecl *) {
    const auto *Class = Inner->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
    return isAddress({Inner->getBaseElementTypeUnsafe(), 0}) ||
           (Class && Class->hasDefinition() && Class->isDynamicClass());
  };
  return Holds(Ty, nullptr) || anyMember(Ty, Holds);
}

bool hasMarkedBytes(const ValueDecl &D) {
  return markOf(D) || hasMarkedMembers(D.getType());
}

static json::Value describeMark(const NamedDecl *Marked) {
  if (!Marked)
    return nullptr;
  const AnnotateAttr &Note = *markOf(*Marked);
  PresumedLoc Place = Marked->getASTContext().getSourceManager().getPresumedLoc(
      Note.getLocation());
  return json::Object{{"secret", Note.getAnnotation() == SecretNote},
                      {"member", isa<FieldDecl>(Marked)},
                      {"name", Marked->getNameAsString()},
                      {"file", json::fixUTF8(Place.getFilename())},
                      {"line", Place.getLine()},
                      {"column", Place.getColumn()}};
}

namespace {

class Describer {
public:
  /// \p Marked is the declaration whose mark holds, if any.
  static json::Object describe(const ASTContext &Context, QualType Ty,
                               const NamedDecl *Marked, unsigned Depth = 0) {
    Describer Own(Context, Depth);
    Own.add(Ty, 0, Marked);
    return json::Object{{"size", Own.sizeOf(Ty)},
                        {"record", Ty->isRecordType()},
                        {"plain", !Ty->isIncompleteType() && !hasAddresses(Ty)},
                        {"mark", describeMark(Marked)},
                        {"parts", std::move(Own.Parts)},
                        {"links", std::move(Own.Links)}};
  }

private:
  Describer(const ASTContext &Context, unsigned Depth)
      : Context(Context), Depth(Depth) {}

  int64_t sizeOf(QualType Ty) const {
    if (Ty->isReferenceType())
      Ty = Context.VoidPtrTy;
    return Ty->isIncompleteType() || Ty->isFunctionType() ||
                   !Ty->isConstantSizeType() ||
                   (Ty->isRecordType() && !recordOf(Ty))
               ? 0
               : Context.getTypeSizeInChars(Ty).getQuantity();
  }
  void addPart(int64_t At, int64_t Size, const NamedDecl *Marked) {
    Parts.push_back(json::Object{
        {"at", At}, {"size", Size}, {"mark", describeMark(Marked)}});
  }
  void add(QualType Ty, int64_t At, const NamedDecl *Marked);
  void addMembers(const RecordDecl &Record, int64_t At,
                  const NamedDecl *Marked);

  const ASTContext &Context;
  unsigned Depth;
  /// How often the arrays around it repeat the current part.
  int64_t Repeats = 1;
  json::Array Parts, Links;
};

} // namespace

/// A later part wins over an earlier one.
void Describer::add(QualType Ty, int64_t At, const NamedDecl *Marked) {
  bool HasMarks = Marked || hasMarkedMembers(Ty, MaxLinkDepth - Depth);
  if (isAddress(Ty)) {
    addPart(At, sizeOf(Ty), nullptr);
    QualType To = Ty->getPointeeType();
    auto IsMutable = [](QualType, const FieldDecl *Field) {
      return Field && Field->isMutable();
    };
    if (Depth < MaxLinkDepth && (HasMarks || (!Depth && Links.empty())))
      Links.push_back(json::Object{
          {"at", At},
          {"const", Context.getBaseElementType(To).isConstQualified() &&
                        !anyMember(To, IsMutable)},
          {"to", describe(Context, To, Marked, Depth + 1)}});
    return;
  }
  if (Marked)
    addPart(At, sizeOf(Ty), Marked);
  if (!HasMarks || !(hasAddresses(Ty) || hasMarkedMembers(Ty)))
    return;
  if (const ConstantArrayType *Array = Context.getAsConstantArrayType(Ty)) {
    QualType Element = Array->getElementType();
    int64_t Size = sizeOf(Element),
            Count = int64_t(Array->getSize().getZExtValue());
    int64_t Done = std::min({Count, MaxElements, MaxNestedElements / Repeats});
    llvm::SaveAndRestore Inside(Repeats, Repeats * Done);
    for (int64_t Index = 0; Index < Done; ++Index)
      add(Element, At + Index * Size, Marked);
    if (const FieldDecl *Secret = firstSecretIn(Element);
        Secret && Done < Count)
      addPart(At + Done * Size, (Count - Done) * Size, Secret);
  } else if (const RecordDecl *Record = recordOf(Ty)) {
    if (const auto *Class = dyn_cast<CXXRecordDecl>(Record);
        Class && Class->isDynamicClass())
      addPart(At, sizeOf(Context.VoidPtrTy), nullptr);
    addMembers(*Record, At, Marked);
  }
}

/// The members of a union overlap, and what may be a secret must come last.
void Describer::addMembers(const RecordDecl &Record, int64_t At,
                           const NamedDecl *Marked) {
  for (bool Late : {false, true})
    visitMembers(Record, [&](QualType Inner, const FieldDecl *Field,
                             int64_t Offset) {
      const NamedDecl *Own = Field && markOf(*Field) ? Field : Marked;
      bool MayBeSecret = Record.isUnion() && !isAddress(Inner) &&
                         (hasMarkedMembers(Inner) ||
                          (Own && markOf(*Own)->getAnnotation() == SecretNote));
      if (Late == MayBeSecret &&
          (MayBeSecret || Own != Marked || hasAddresses(Inner) ||
           hasMarkedMembers(Inner)))
        add(Inner, At + Offset, Own);
    });
}

json::Value shapeOf(const ValueDecl &D) {
  return Describer::describe(D.getASTContext(), D.getType(),
                             markOf(D) ? &D : nullptr);
}

/// Where the last member ends. The padding after that may not be passed.
static int64_t endOfData(const ASTContext &Context, QualType Ty) {
  const RecordDecl *Record = recordOf(Ty);
  int64_t End = Record ? 1 : INT32_MAX;
  if (Record)
    visitMembers(*Record, [&](QualType Inner, const FieldDecl *, int64_t At) {
      End = std::max(End, At + Context.getTypeSizeInChars(Inner).getQuantity());
    });
  return End;
}

static json::Value describeParameter(const ASTContext &Context, QualType Ty,
                                     const NamedDecl *Marked,
                                     QualType Written) {
  const RecordDecl *Record = recordOf(Ty);
  const auto *Class = dyn_cast_or_null<CXXRecordDecl>(Record);
  bool IsArray =
      Written->isConstantArrayType() && Written->isConstantSizeType();
  return json::Object{
      {"shape", Describer::describe(Context, Ty, Marked)},
      {"empty", Class ? Class->isEmpty() : Record && Record->field_empty()},
      {"end", endOfData(Context, Ty)},
      {"indirect", Record && !Record->canPassInRegisters()},
      {"array",
       IsArray ? Context.getTypeSizeInChars(Written).getQuantity() : 0}};
}

/// The type of a parameter. A void pointer that \p Body casts to one struct,
/// and no other, has that struct's marks.
static QualType realTypeOf(const ParmVarDecl &Parameter, const Stmt *Body) {
  QualType Real = Parameter.getType();
  SmallVector<const Stmt *> Parts(Real->isVoidPointerType(), Body);
  while (!Parts.empty()) {
    const Stmt *Part = Parts.pop_back_val();
    if (!Part)
      continue;
    llvm::append_range(Parts, Part->children());
    const auto *Cast = dyn_cast<CastExpr>(Part);
    const auto *Name =
        Cast ? dyn_cast<DeclRefExpr>(Cast->getSubExpr()->IgnoreParenImpCasts())
             : nullptr;
    if (!Name || Name->getDecl() != &Parameter ||
        !Cast->getType()->isPointerType() ||
        !recordOf(Cast->getType()->getPointeeType()))
      continue;
    if (recordOf(Real->getPointeeType()) &&
        recordOf(Real->getPointeeType()) !=
            recordOf(Cast->getType()->getPointeeType()))
      return Parameter.getType();
    Real = Cast->getType();
  }
  return hasMarkedMembers(Real, /*Links=*/1) ? Real : Parameter.getType();
}

json::Value contractOf(const FunctionDecl &F) {
  const ASTContext &Context = F.getASTContext();
  json::Array Parameters;
  auto AddHidden = [&](QualType Ty) {
    Parameters.push_back(describeParameter(Context, Ty, nullptr, Ty));
  };
  const auto *Method = dyn_cast<CXXMethodDecl>(&F);
  if (Method && Method->isImplicitObjectMemberFunction())
    AddHidden(Method->getThisType());
  const FunctionDecl *Definition = nullptr;
  const Stmt *Body = F.getBody(Definition);
  for (auto [Index, Each] : llvm::enumerate(F.parameters())) {
    QualType Ty = Body && Index < Definition->getNumParams()
                      ? realTypeOf(*Definition->getParamDecl(Index), Body)
                      : Each->getType();
    Parameters.push_back(describeParameter(
        Context, Ty, markOf(*Each) ? Each : nullptr, Each->getOriginalType()));
    if (Each->hasAttr<PassObjectSizeAttr>())
      AddHidden(Context.getSizeType());
  }
  bool BuildsBases = isa<CXXConstructorDecl, CXXDestructorDecl>(F) &&
                     Method->getParent()->getNumVBases();
  return json::Object{
      {"parameters", std::move(Parameters)},
      {"bases", BuildsBases},
      {"result", Describer::describe(Context, F.getReturnType(),
                                     markOf(F) ? &F : nullptr)}};
}

} // namespace modfold
