//! Fake data, under Postman's names. Mail and web addresses are in reserved domains, so that they reach nobody.

use fake::Fake;
use fake::faker::{address, company, filesystem, internet, job, lorem, name, number};
use jiff::{SignedDuration, Timestamp};
use rand::distr::{Alphanumeric, SampleString};
use rand::seq::IteratorRandom;

use super::escape::encode_component;

const DAY: i64 = 86_400;
const MONTHS: &str = "January February March April May June July August September October November December";
const PRODUCTS: &str = "Bag Bottle Chair Clock Gloves Kettle Lamp Rope Shelf Table";
const QUALITIES: &str = "Classic Compact Durable Folding Handmade Light Plain Sturdy";
const MATERIALS: &str = "Bamboo Brass Canvas Cotton Glass Oak Rubber Steel";

type FakeMaker = fn() -> String;

/// Each name that a template can call after a `$`, with the function that makes such a value.
pub(super) const FAKES: &[(&str, FakeMaker)] = &[
    ("randomFirstName", || name::en::FirstName().fake()),
    ("randomLastName", || name::en::LastName().fake()),
    ("randomFullName", || name::en::Name().fake()),
    ("randomNamePrefix", || name::en::Title().fake()),
    ("randomNameSuffix", || name::en::Suffix().fake()),
    ("randomJobTitle", || job::en::Title().fake()),
    ("randomJobArea", || job::en::Field().fake()),
    ("randomJobDescriptor", || job::en::Seniority().fake()),
    ("randomJobType", || job::en::Position().fake()),
    ("randomPhoneNumber", || number::en::NumberWithFormat("^##-555-01##").fake()),
    ("randomPhoneNumberExt", || number::en::NumberWithFormat("^#-^##-555-01##").fake()),
    ("randomCity", || address::en::CityName().fake()),
    ("randomStreetName", || address::en::StreetName().fake()),
    ("randomCountry", || address::en::CountryName().fake()),
    ("randomCountryCode", || address::en::CountryCode().fake()),
    ("randomEmail", || internet::en::SafeEmail().fake()),
    ("randomExampleEmail", || internet::en::SafeEmail().fake()),
    ("randomUserName", || internet::en::Username().fake()),
    ("randomIP", || internet::en::IPv4().fake()),
    ("randomIPV6", || internet::en::IPv6().fake()),
    ("randomMACAddress", || internet::en::MACAddress().fake()),
    ("randomUserAgent", || internet::en::UserAgent().fake()),
    ("randomDomainSuffix", || internet::en::DomainSuffix().fake()),
    ("randomDomainWord", || lorem::en::Word().fake()),
    ("randomWord", || lorem::en::Word().fake()),
    ("randomLoremWord", || lorem::en::Word().fake()),
    ("randomCompanyName", || company::en::CompanyName().fake()),
    ("randomCompanySuffix", || company::en::CompanySuffix().fake()),
    ("randomBs", || company::en::Bs().fake()),
    ("randomBsAdjective", || company::en::BsAdj().fake()),
    ("randomAdjective", || company::en::BsAdj().fake()),
    ("randomBsBuzz", || company::en::BsVerb().fake()),
    ("randomVerb", || company::en::BsVerb().fake()),
    ("randomBsNoun", || company::en::BsNoun().fake()),
    ("randomNoun", || company::en::BsNoun().fake()),
    ("randomCatchPhrase", || company::en::CatchPhrase().fake()),
    ("randomCatchPhraseAdjective", || company::en::Buzzword().fake()),
    ("randomCatchPhraseDescriptor", || company::en::BuzzwordMiddle().fake()),
    ("randomCatchPhraseNoun", || company::en::BuzzwordTail().fake()),
    ("randomPhrase", || company::en::CatchPhrase().fake()),
    ("randomDepartment", || company::en::Industry().fake()),
    ("randomBankAccount", || number::en::NumberWithFormat("^#######").fake()),
    ("randomCreditCardMask", || number::en::NumberWithFormat("####").fake()),
    ("randomFileName", || filesystem::en::FileName().fake()),
    ("randomCommonFileName", || filesystem::en::FileName().fake()),
    ("randomFileExt", || filesystem::en::FileExtension().fake()),
    ("randomCommonFileExt", || filesystem::en::FileExtension().fake()),
    ("randomFilePath", || filesystem::en::FilePath().fake()),
    ("randomDirectoryPath", || filesystem::en::DirPath().fake()),
    ("randomMimeType", || filesystem::en::MimeType().fake()),
    ("randomSemver", || filesystem::en::SemverStable().fake()),
    ("randomLoremSentence", || lorem::en::Sentence(4..10).fake()),
    ("randomStreetAddress", || format!("{} {}", between(1, 9_999), address::en::StreetName().fake::<String>())),
    ("randomLatitude", || format!("{:.4}", rand::random_range(-90.0..90.0))),
    ("randomLongitude", || format!("{:.4}", rand::random_range(-180.0..180.0))),
    ("randomDomainName", || format!("{}.example", words(1))),
    ("randomUrl", || format!("https://{}.example", words(1))),
    ("randomImageUrl", image_url),
    ("randomAbstractImage", image_url),
    ("randomAnimalsImage", image_url),
    ("randomAvatarImage", image_url),
    ("randomBusinessImage", image_url),
    ("randomCatsImage", image_url),
    ("randomCityImage", image_url),
    ("randomFashionImage", image_url),
    ("randomFoodImage", image_url),
    ("randomNatureImage", image_url),
    ("randomNightlifeImage", image_url),
    ("randomPeopleImage", image_url),
    ("randomSportsImage", image_url),
    ("randomTransportImage", image_url),
    ("randomProtocol", || one_of("http https")),
    ("randomPassword", || characters(15)),
    ("randomAlphaNumeric", || characters(1).to_lowercase()),
    ("randomBoolean", || one_of("true false")),
    ("randomColor", || one_of("red orange yellow green teal blue violet pink grey black white")),
    ("randomHexColor", || format!("#{:06x}", between(0, 0xff_ffff))),
    ("randomLocale", || one_of("de en es fr it ja ko nl pl pt sv zh")),
    ("randomPrice", || format!("{}.{:02}", between(0, 999), between(0, 99))),
    ("randomCurrencyCode", || one_of("AUD BRL CAD CHF CNY EUR GBP INR JPY SEK USD")),
    ("randomCurrencyName", || one_of("Euro Franc Krona Peso Real Rupee Won Yen Zloty")),
    ("randomCurrencySymbol", || one_of("$ € £ ¥ ₹ ₩ kr zł")),
    ("randomBankAccountName", || one_of("Checking Credit Investment Loan Savings") + " Account"),
    ("randomBankAccountIban", iban),
    ("randomBankAccountBic", bic),
    ("randomBitcoin", || format!("1{}", characters(33).replace(['0', 'O', 'I', 'l'], "x"))),
    ("randomDatabaseColumn", || one_of("id name title status email comment createdAt updatedAt")),
    ("randomDatabaseType", || one_of("bigint boolean date decimal float int text timestamp varchar")),
    ("randomDatabaseCollation", || one_of("ascii_bin ascii_general_ci utf8_bin utf8_general_ci utf8_unicode_ci")),
    ("randomDatabaseEngine", || one_of("ARCHIVE CSV InnoDB MEMORY MyISAM")),
    ("randomAbbreviation", || one_of("API CSS DNS HTTP JSON PDF RAM SQL TCP USB XML")),
    ("randomIngverb", || one_of("copying indexing linking loading parsing sending sorting")),
    ("randomFileType", || one_of("application audio font image message model text video")),
    ("randomCommonFileType", || one_of("application audio image text video")),
    ("randomImageDataUri", image_data),
    ("randomTransactionType", || one_of("deposit invoice payment withdrawal")),
    ("randomProduct", || one_of(PRODUCTS)),
    ("randomProductAdjective", || one_of(QUALITIES)),
    ("randomProductMaterial", || one_of(MATERIALS)),
    ("randomProductName", || [QUALITIES, MATERIALS, PRODUCTS].map(one_of).join(" ")),
    ("randomDatePast", || date(-between(DAY, 365 * DAY))),
    ("randomDateRecent", || date(-between(1, DAY))),
    ("randomDateFuture", || date(between(DAY, 365 * DAY))),
    ("randomWeekday", || one_of("Monday Tuesday Wednesday Thursday Friday Saturday Sunday")),
    ("randomMonth", || one_of(MONTHS)),
    ("randomWords", || words(3)),
    ("randomLoremWords", || words(3)),
    ("randomLoremSlug", || words(3).replace(' ', "-")),
    ("randomLoremSentences", || sentences().join(" ")),
    ("randomLoremText", || sentences().join(" ")),
    ("randomLoremParagraph", || sentences().join(" ")),
    ("randomLoremLines", || sentences().join("\n")),
    ("randomLoremParagraphs", paragraphs),
];

fn between(least: i64, most: i64) -> i64 {
    rand::random_range(least..=most)
}

/// Picks one of the words in a text.
fn one_of(words: &str) -> String {
    words.split(' ').choose(&mut rand::rng()).unwrap_or_default().to_owned()
}

fn characters(length: usize) -> String {
    Alphanumeric.sample_string(&mut rand::rng(), length)
}

fn words(count: usize) -> String {
    lorem::en::Words(count..count + 1).fake::<Vec<String>>().join(" ")
}

fn sentences() -> Vec<String> {
    lorem::en::Sentences(2..6).fake()
}

fn paragraphs() -> String {
    let paragraphs: Vec<_> = (0..3).map(|_| sentences().join(" ")).collect();
    paragraphs.join("\n\n")
}

/// Makes an IBAN that is German in form, with right check digits and a bank code that starts with 0, as no real one
/// does.
fn iban() -> String {
    let account = rand::random_range(0..10_u128.pow(17));
    // The check is over the account, then D and E as 13 and 14, then 00.
    format!("DE{:02}{account:018}", 98 - (account * 1_000_000 + 131_400) % 97)
}

/// Makes a German bank's code. The final 0 marks it as one for tests.
fn bic() -> String {
    let bank: String = (0..4).map(|_| char::from(rand::random_range(b'A'..=b'Z'))).collect();
    format!("{bank}DEF0")
}

fn image_url() -> String {
    format!("https://images.example/640/480/{}.jpg", words(1))
}

fn image_data() -> String {
    let colour = between(0, 0xff_ffff);
    let image = format!("<svg xmlns='http://www.w3.org/2000/svg'><path d='M0 0h64v64H0z' fill='#{colour:06x}'/></svg>");
    format!("data:image/svg+xml;charset=UTF-8,{}", encode_component(&image))
}

fn date(seconds_ahead: i64) -> String {
    format!("{:.3}", Timestamp::now() + SignedDuration::from_secs(seconds_ahead))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_kind_of_value_varies_and_is_never_empty() {
        for (name, make) in super::FAKES {
            let values: std::collections::HashSet<_> = (0..64).map(|_| make()).collect();
            assert!(values.len() > 1 && !values.contains(""), "{name}: {values:?}");
        }
    }
}
