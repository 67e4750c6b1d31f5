r"""LaTeX's own tools for writing macros, and those of etoolbox, xparse, ifthen and environ, in terms of the primitives.

Each row is `names :: signature :: body`, as for \NewDocumentCommand. A deeper indent continues a row. In a body,
#0 is the name, and \@which ends a conditional by choosing between the two groups that follow.
"""

DEFINING = r"""
    gdef :: :: \global\def
    xdef protected@xdef :: :: \global\edef
    protected@edef :: :: \edef
    long protected makeatletter makeatother :: ::
    DeclareRobustCommand newrobustcmd renewrobustcmd :: :: \renewcommand
    providerobustcmd :: :: \providecommand
    NewCommandCopy RenewCommandCopy DeclareCommandCopy LetLtxMacro :: m m :: \let#1=#2
    DeclareMathOperator :: s m m :: \renewcommand{#2}{\operatorname{#3}}
    DeclareBoldMathCommand :: o m m :: \renewcommand{#2}{\bm{#3}}
    bmdefine :: m m :: \renewcommand{#1}{\bm{#2}}
    DeclarePairedDelimiter :: m m m :: \DeclarePairedDelimiterXPP{#1}[1]{}{#2}{#3}{}{##1}
    DeclarePairedDelimiterX :: m O{0} m m m :: \DeclarePairedDelimiterXPP{#1}[#2]{}{#3}{#4}{}{#5}
    DeclarePairedDelimiterXPP :: m O{0} m m m m m ::
        \expandafter\renewcommand\csname\string#1\endcsname[#2]{\begingroup#3\left#4#7\right#5#6\endgroup}
        \DeclareDocumentCommand{#1}{s o}{\csname\string#1\endcsname}
    newunicodechar :: m m :: \def#1{#2}
    @namedef csdef :: m :: \expandafter\def\csname#1\endcsname
    csedef protected@csedef :: m :: \expandafter\edef\csname#1\endcsname
    csgdef :: m :: \global\csdef{#1}
    csxdef protected@csxdef :: m :: \global\csedef{#1}
    cslet :: m m :: \expandafter\let\csname#1\endcsname=#2
    letcs :: m m :: \expandafter\let\expandafter#1\csname#2\endcsname
    csletcs :: m m :: \expandafter\letcs\csname#1\endcsname{#2}
    undef :: m :: \let#1\@undefined
    csundef :: m :: \cslet{#1}\@undefined
    @nameuse UseName :: m :: \csname#1\endcsname
    csuse :: m :: \ifcsdef{#1}{\csname#1\endcsname}{}
    appto :: m m :: \ifdef{#1}{\expandafter\def\expandafter#1\expandafter{#1#2}}{\def#1{#2}}
    gappto g@addto@macro :: m m :: \appto{#1}{#2}\global\let#1=#1
    cs_new:Npn cs_gset:Npn cs_new_protected:Npn cs_new_nopar:Npn :: :: \gdef
    cs_set:Npn cs_set_protected:Npn cs_set_nopar:Npn :: :: \def
    cs_new_eq:NN cs_set_eq:NN cs_gset_eq:NN :: m m :: \let#1=#2
    AtEndPreamble AfterPreamble AfterEndPreamble :: :: \AtBeginDocument
    AtEndOfPackage AtEndOfClass :: m :: #1
    NewEnviron RenewEnviron :: m O{0} o m o :: \IfValueTF{#3}{\@environ{#1}{[#2][#3]}}{\@environ{#1}{[#2]}}{#4}
    @environ :: m m m :: \renewenvironment{#1}#2{\def\@withbody{#3}\collect@body\@usebody}{}
    @usebody :: m :: \@keep\BODY{#1}\@withbody
    Collect@Body :: :: \collect@body
    start@align :: m m m :: \align
    start@gather :: m :: \gather
    excludecomment excludeversion :: m :: \renewenvironment{#1}{\@verbatim}{}
    includecomment includeversion :: m :: \renewenvironment{#1}{}{}
    lstnewenvironment :: m o o m m :: \excludecomment{#1}
    DefineVerbatimEnvironment :: m m m :: \excludecomment{#1}
    newtcblisting renewtcblisting :: o m o o m :: \excludecomment{#2}
    NewTCBListing DeclareTCBListing :: o m m m :: \excludecomment{#2}
    newminted :: o m m :: \IfValueTF{#1}{\excludecomment{#1}}{\excludecomment{#2code}\excludecomment{#2code*}}
    newmintinline :: o m m :: \IfValueTF{#1}{\csdef{#1}}{\csdef{#2inline}}{\lstinline}
    MakeShortVerb DefineShortVerb lstMakeShortInline :: s o m :: \@shortverb{#3}
    verb Verb spverb url nolinkurl :: s :: \@verb
    lstinline :: o :: \@verb
    mintinline mint :: o m :: \@verb
    href :: o :: \@verb
"""

CHOOSING = r"""
    @gobble :: m ::
    @gobbletwo :: m m ::
    @firstofone @iden :: m :: #1
    @firstoftwo :: m m :: #1
    @secondoftwo :: m m :: #2
    @undecided :: m m :: \ifdim#1#2\fi
    kernel@ifnextchar new@ifnextchar :: :: \@ifnextchar
    @ifstar :: m m :: \@ifnextchar*{\@firstoftwo{#1}}{#2}
    @testopt :: m m :: \@ifnextchar[{#1}{#1[{#2}]}
    @ifundefined ifcsundef :: m :: \expandafter\ifx\csname#1\endcsname\relax\@which
    ifundef @isundefined :: m :: \ifx#1\@undefined\@which
    ifdef :: m :: \ifdefined#1\@which
    ifcsdef @isnamedefined :: m :: \ifcsname#1\endcsname\@which
    ifdefempty :: m :: \ifx#1\@empty\@which
    ifstrempty ifblank @isempty IfBlankTF @ifempty @ifmtarg tl_if_empty:nTF tl_if_blank:nTF :: m ::
        \ifstrequal{#1}{}
    notblank :: m m m :: \ifblank{#1}{#3}{#2}
    IfBlankT :: m m :: \ifblank{#1}{#2}{}
    IfBlankF @ifnotempty @ifnotmtarg :: m m :: \ifblank{#1}{}{#2}
    str_if_eq:nnTF :: :: \ifstrequal
    ifdefstring :: m m :: \expandafter\ifstrequal\expandafter{#1}{#2}
    @equal IfEq IfStrEq :: m m :: \expanded{\noexpand\ifstrequal{#1}{#2}}
    ifnumcomp :: m m m :: \ifnum\numexpr#1\relax#2\numexpr#3\relax\@which
    ifnumequal :: m :: \ifnumcomp{#1}=
    ifnumgreater :: m :: \ifnumcomp{#1}>
    ifnumless :: m :: \ifnumcomp{#1}<
    ifnumodd @isodd :: m :: \ifodd\numexpr#1\relax\@which
    newbool newboolean :: m :: \expandafter\newif\csname if#1\endcsname
    providebool provideboolean :: m :: \ifcsdef{if#1}{}{\newbool{#1}}
    setbool setboolean :: m m :: \lowercase{\def\@one{#2}}\csuse{#1\@one}
    booltrue :: m :: \setbool{#1}{true}
    boolfalse :: m :: \setbool{#1}{false}
    ifbool @boolean :: m :: \ifcsdef{if#1}{\csname if#1\endcsname\@which}{\@undecided}
    notbool :: m m m :: \ifbool{#1}{#3}{#2}
    newtoggle :: m :: \newbool{toggle@#1}
    providetoggle :: m :: \providebool{toggle@#1}
    settoggle :: m :: \setbool{toggle@#1}
    toggletrue :: m :: \booltrue{toggle@#1}
    togglefalse :: m :: \boolfalse{toggle@#1}
    iftoggle :: m :: \ifbool{toggle@#1}
    nottoggle :: m :: \notbool{toggle@#1}
    IfBooleanTF :: m :: \ifstrequal{#1}{\BooleanTrue}
    IfBooleanT :: m m :: \IfBooleanTF{#1}{#2}{}
    IfBooleanF :: m m :: \IfBooleanTF{#1}{}{#2}
    IfNoValueTF :: m :: \ifstrequal{#1}{\NoValue}
    IfNoValueT :: m m :: \IfNoValueTF{#1}{#2}{}
    IfNoValueF IfValueT :: m m :: \IfNoValueTF{#1}{}{#2}
    IfValueF :: m m :: \IfNoValueTF{#1}{#2}{}
    IfValueTF :: m m m :: \IfNoValueTF{#1}{#3}{#2}
    @ifpackageloaded IfPackageLoadedTF :: m :: \ifcsdef{ver@#1.sty}
    @ifclassloaded IfClassLoadedTF :: m :: \ifcsdef{ver@#1.cls}
    DeclareOption :: s m :: \IfBooleanF{#1}{\@option{#2}}
    DeclareOptionX :: s d<> m o :: \IfBooleanF{#1}{\@option{#3}}
    @option :: m m :: \@keep\@one{#2}\cslet{ds@#1}\@one
    ExecuteOptions :: m :: \forcsvlist\@runoption{#1}
    @runoption :: m :: \csuse{ds@\detokenize{#1}}
"""

COUNTING = r"""
    newcounter :: m o :: \IfValueF{#2}{\expandafter\newcount\csname c@#1\endcsname\csgdef{the#1}{\arabic{#1}}}
    newtheorem spnewtheorem newshadetheorem :: s m o m :: \IfValueT{#3}{\usecounter{#3}}\csgdef{@title@#2}{#4}
    newmdtheoremenv mdtheorem :: o :: \newtheorem
    declaretheorem :: O{} m O{} :: \@declaretheorem{#1,#3}{#2}
    newtcbtheorem NewTcbTheorem DeclareTcbTheorem :: o m m m m :: \csgdef{@title@#2}{#3}\csgdef{@prefix@#2}{#5}
    usecounter numberwithin counterwithin :: s m :: \global\csundef{c@#2}
    value :: m :: \csname c@#1\endcsname
    setcounter :: m m :: \ifcsdef{c@#1}{\global\value{#1}=\numexpr#2\relax}{}
    addtocounter :: m m :: \setcounter{#1}{\value{#1}+#2}
    stepcounter refstepcounter :: m :: \addtocounter{#1}1
    arabic :: m :: \number\value{#1}
    roman :: m :: \romannumeral\value{#1}
    alph :: m :: \@alph{\value{#1}}
    Alph :: m :: \@Alph{\value{#1}}
    @alph :: m :: \ifcase#1\or a\or b\or c\or d\or e\or f\or g\or h\or i\or j\or k\or l\or m\or n\or o\or p\or q\or r
        \or s\or t\or u\or v\or w\or x\or y\or z\fi
    @Alph :: m :: \ifcase#1\or A\or B\or C\or D\or E\or F\or G\or H\or I\or J\or K\or L\or M\or N\or O\or P\or Q\or R
        \or S\or T\or U\or V\or W\or X\or Y\or Z\fi
    MakeUppercase :: m :: \uppercase\expandafter{\expanded{#1}}
    MakeLowercase :: m :: \lowercase\expandafter{\expanded{#1}}
    z@ currentgrouptype :: :: \numexpr0\relax
    @ne :: :: \numexpr1\relax
    tw@ :: :: \numexpr2\relax
    m@ne :: :: \numexpr-1\relax
    loop :: u\repeat :: \def\@iterate{#1\relax\@which\@iterate{}}\@iterate
    whiledo :: m m :: \ifthenelse{#1}{#2\whiledo{#1}{#2}}{}
    @whilenum :: u\do m :: \ifnum#1\relax\@which{#2\@whilenum#1\do{#2}}{}
    forloop :: O{1} m m m m :: \setcounter{#2}{#3}\whiledo{#4}{#5\addtocounter{#2}{#1}}
    docsvlist :: :: \forcsvlist\do
    @for :: m u= u\do m :: \expandafter\@forlist\expandafter{#3}{\@withitem#1{#4}}
    @forlist :: m m :: \forcsvlist{#2}{#1}
    @tfor :: m u= u\do m :: \@forgroups{\@withitem#1{#4}}{#3}
    @withitem :: m m m :: \def#1{#3}#2
    ProcessList :: m m :: \@forgroups{#2}{#1}
"""
