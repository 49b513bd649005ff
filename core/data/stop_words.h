#ifndef BELIEFNET_CORE_DATA_STOP_WORDS_H_
#define BELIEFNET_CORE_DATA_STOP_WORDS_H_

namespace beliefnet {

// English function words, separated by spaces. Stored models tokenise with this list, so a change
// to it needs a new model format version.
inline constexpr char kEnglishStopWords[] =
    // Articles, determiners and quantifiers.
    "a an the this that these those each every either neither some any no all both few fewer many "
    "much more most less least several such other others another same own enough one two "
    // Pronouns.
    "i me my mine myself we our ours ourselves us you your yours yourself yourselves he him his "
    "himself she her hers herself it its itself they them their theirs themselves who whom whose "
    "which what whoever whatever whichever someone somebody something anyone anybody anything "
    "everyone everybody everything nobody nothing none "
    // Auxiliaries and the commonest light verbs.
    "am is are was were be been being have has had having do does did doing done will would shall "
    "should can cannot could may might must ought get gets got getting let say says said "
    // Contractions. Those that end in 's lose that ending before the list is consulted.
    "i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he'd he'll she'd she'll "
    "it'd it'll they're they've they'd they'll isn't aren't wasn't weren't haven't hasn't hadn't "
    "don't doesn't didn't won't wouldn't shan't shouldn't can't couldn't mustn't ain't "
    // Prepositions.
    "about above across after against along among amongst around as at before behind below beneath "
    "beside besides between beyond by despite down during except for from in inside into like near "
    "of off on onto out outside over per since through throughout till to toward towards under "
    "until up upon via with within without "
    // Conjunctions.
    "and or nor but so yet if unless because although though while whereas whether than then when "
    "whenever where wherever whereby wherein why how however therefore thus hence otherwise "
    // Adverbs that carry no subject.
    "not yes also too very just only even ever never always often sometimes usually again already "
    "still now here there once else almost quite rather really perhaps maybe instead indeed "
    "together away anyway somewhere anywhere everywhere well "
    // Abbreviations.
    "etc e.g i.e eg ie vs";

}  // namespace beliefnet

#endif  // BELIEFNET_CORE_DATA_STOP_WORDS_H_
