package provider

const (
	appPassword       = "needs an app password, made in the account's security settings, and not the usual one"
	imapSetting       = "needs IMAP turned on in its settings"
	authorisationCode = "needs the authorisation code from its settings"

	noKeywords = "It keeps no labels, so addLabels is refused. Move mail to folders instead."
	newestOnly = "It shows only the newest messages of a large folder, and search cannot find the others."
)

// ProtonLabels starts the name of each label folder of Proton Mail Bridge.
const ProtonLabels = "Labels/"

// known is all that Ambit knows of particular providers. An entry's sources are issues on GitHub, unless it says otherwise.
var known = []Provider{
	{
		Name:     "Gmail",
		IMAP:     "imaps://imap.gmail.com",
		SMTP:     "smtps://smtp.gmail.com",
		Password: appPassword,

		// Google suspends IMAP past 2,500 MB, chatwoot/chatwoot#6082. The rest is for the person's other programs.
		DailyDownload: 2_000_000_000,

		domains:    "gmail.com googlemail.com",
		filesSent:  []string{"smtp.gmail.com", "smtp.googlemail.com"},
		hosts:      "gmail.com googlemail.com",
		greeting:   "Gimap",
		capability: "X-GM-EXT-1",
	},
	{
		Name:      "Microsoft Exchange", // and so Microsoft 365 and Outlook.com
		NotMail:   exchangeNotMail,      // each item comes as a notice that it cannot be read, pmengal/MailSystem.NET#44
		Caveats:   []string{noKeywords},
		filesSent: []string{"smtp.office365.com"},
		hosts:     "office365.com outlook.com",
		greeting:  "Microsoft Exchange",
	},
	{
		Name:      "Outlook.com",
		IMAP:      "imaps://outlook.office365.com",
		SMTP:      "smtp://smtp-mail.outlook.com",
		Password:  "has turned off signing in with a password for most accounts",
		domains:   "outlook.com hotmail.com live.com msn.com hotmail.co.uk hotmail.fr outlook.de",
		filesSent: []string{"smtp-mail.outlook.com"},
	},
	{
		Name:     "AOL", // before Yahoo, whose software it runs
		IMAP:     "imaps://imap.aol.com",
		SMTP:     "smtps://smtp.aol.com",
		Password: appPassword,
		Caveats:  []string{newestOnly, noKeywords},
		domains:  "aol.com",
		hosts:    "aol.com",
	},
	{
		Name:       "Yahoo",
		IMAP:       "imaps://imap.mail.yahoo.com",
		SMTP:       "smtps://smtp.mail.yahoo.com",
		Password:   appPassword,
		Caveats:    []string{newestOnly, noKeywords}, // rustmailer/bichon#144
		domains:    "yahoo.com yahoo.co.uk yahoo.de yahoo.fr ymail.com rocketmail.com",
		hosts:      "yahoo.com",
		capability: "XYMHIGHESTMODSEQ",
	},
	{
		Name:     "iCloud",
		IMAP:     "imaps://imap.mail.me.com",
		SMTP:     "smtp://smtp.mail.me.com",
		Password: appPassword,
		domains:  "icloud.com me.com mac.com",
		hosts:    "me.com",
	},
	{
		Name:     "Fastmail",
		IMAP:     "imaps://imap.fastmail.com",
		SMTP:     "smtps://smtp.fastmail.com",
		Password: appPassword,
		domains:  "fastmail.com fastmail.fm",
		hosts:    "fastmail.com",
	},
	{
		Name:          "Proton Mail Bridge", // which runs on the user's own machine
		LabelPrefix:   ProtonLabels,         // ProtonMail/proton-bridge#164
		FilesSentLate: true,
		greeting:      "Proton Mail Bridge",
	},
	{
		Name:          "Zoho",
		IMAP:          "imaps://imap.zoho.com",
		SMTP:          "smtps://smtp.zoho.com",
		Password:      imapSetting,
		FilesSentLate: true, // nylas/sync-engine#365
		domains:       "zoho.com zohomail.com",
		hosts:         "zoho.com zoho.eu zoho.in zoho.com.au",
		greeting:      "Zoho Mail",
	},
	{
		Name:     "GMX",
		IMAP:     "imaps://imap.gmx.net",
		SMTP:     "smtps://mail.gmx.net",
		Password: imapSetting,
		domains:  "gmx.net gmx.de gmx.at gmx.ch",
		hosts:    "gmx.net",
	},
	{
		Name:     "WEB.DE",
		IMAP:     "imaps://imap.web.de",
		SMTP:     "smtp://smtp.web.de",
		Password: imapSetting,
		domains:  "web.de",
		hosts:    "web.de",
	},
	{
		Name:     "Yandex",
		IMAP:     "imaps://imap.yandex.com",
		SMTP:     "smtps://smtp.yandex.com",
		Password: appPassword,
		domains:  "yandex.com yandex.ru",
		hosts:    "yandex.com yandex.ru",
		greeting: "Yandex",
	},
	{
		Name:     "Mail.ru",
		IMAP:     "imaps://imap.mail.ru",
		SMTP:     "smtps://smtp.mail.ru",
		Password: appPassword,
		domains:  "mail.ru",
		hosts:    "mail.ru",
	},
	{
		// Its SEARCH ignores the criteria, jstedfast/MailKit#1143. Ambit sends no SEARCH to any server.
		Name:     "QQ Mail",
		IMAP:     "imaps://imap.qq.com",
		SMTP:     "smtps://smtp.qq.com",
		Password: authorisationCode,
		domains:  "qq.com foxmail.com",
		hosts:    "qq.com",
		greeting: "QQMail",
	},
	{
		Name:          "NetEase",
		IMAP:          "imaps://imap.163.com",
		SMTP:          "smtps://smtp.163.com",
		Password:      authorisationCode,
		FilesSentLate: true, // pimalaya/himalaya#660
		domains:       "163.com",
		hosts:         "163.com 126.com",
	},
}
