package provider

// The names that servers and mail programs give the special folders, in each language. The likeliest come first.
var (
	SentNames = []string{
		"Sent", "Sent Items", "Sent Messages", "Sent Mail", "Sent-Mail",
		"Gesendet", "Gesendete Elemente", "Gesendete Objekte", "Gesendete Nachrichten",
		"Envoyés", "Éléments envoyés", "Messages envoyés", "Objets envoyés",
		"Enviados", "Elementos enviados", "Enviadas", "Itens Enviados", "Mensagens enviadas", "Enviats",
		"Posta inviata", "Inviata", "Inviati", "Verzonden", "Verzonden items",
		"Skickat", "Skickade meddelanden", "Sendt", "Sendt post", "Sendte elementer", "Lähetetyt",
		"Wysłane", "Elementy wysłane", "Odeslané", "Odeslaná pošta", "Odoslané", "Odoslaná pošta", "Poslano", "Poslana pošta",
		"Elküldött elemek", "Elküldött", "Trimise", "Elemente trimise", "Gönderilmiş Öğeler", "Gönderilenler", "Απεσταλμένα",
		"Отправленные", "Надіслані", "Изпратени", "פריטים שנשלחו", "العناصر المرسلة",
		"已发送", "已发送邮件", "寄件備份", "送信済み", "送信済みアイテム", "送信済みトレイ", "보낸 편지함", "보낸메일함",
		"Đã gửi", "Thư đã gửi", "Terkirim", "Item Terkirim", "ส่งแล้ว",
	}
	DraftsNames = []string{
		"Drafts", "Draft", "Entwürfe", "Brouillons", "Borradores", "Rascunhos", "Esborranys", "Bozze", "Concepten",
		"Utkast", "Kladder", "Kladd", "Luonnokset", "Szkice", "Wersje robocze", "Robocze", "Koncepty", "Osnutki", "Skice",
		"Piszkozatok", "Ciorne", "Schițe", "Taslaklar", "Πρόχειρα", "Черновики", "Чернетки", "Чернови", "טיוטות", "المسودات",
		"草稿箱", "草稿", "下書き", "임시 보관함", "임시보관함", "Thư nháp", "Bản nháp", "Draf", "ฉบับร่าง",
	}
	ArchiveNames = []string{
		"Archive", "Archives", "Archiv", "Archivo", "Arquivo", "Arquivo Morto", "Archivio", "Archief", "Arkiv", "Arkisto",
		"Archiwum", "Archívum", "Arhiva", "Arşiv", "Αρχειοθέτηση", "Архив", "Архів", "ארכיון", "الأرشيف", "存档", "封存", "アーカイブ", "보관",
	}
	JunkNames = []string{
		"Junk", "Spam", "Junk Email", "Junk E-mail", "Junk Mail", "Bulk Mail", "Bulk",
		"Junk-E-Mail", "Spamverdacht", "Courrier indésirable", "Indésirables", "Pourriel",
		"Correo no deseado", "Lixo Eletrônico", "E-mail de Lixo", "Correu brossa", "Posta indesiderata", "Ongewenste e-mail", "Ongewenst",
		"Skräppost", "Uønsket mail", "Uønsket post", "Søppelpost", "Roskaposti", "Wiadomości-śmieci", "Nevyžádaná pošta",
		"Levélszemét", "E-mail nedorit", "Gereksiz E-posta", "Ανεπιθύμητη αλληλογραφία",
		"Спам", "Нежелательная почта", "Небажана пошта", "דואר זבל", "البريد غير الهام",
		"垃圾邮件", "垃圾郵件", "迷惑メール", "정크 메일", "스팸메일함", "Thư rác", "อีเมลขยะ",
	}
	TrashNames = []string{
		"Trash", "Deleted Items", "Deleted Messages", "Deleted", "Bin",
		"Papierkorb", "Gelöschte Elemente", "Gelöschte Objekte", "Gelöscht",
		"Corbeille", "Éléments supprimés", "Papelera", "Elementos eliminados", "Lixeira", "Itens Excluídos", "Itens Eliminados", "Paperera",
		"Cestino", "Posta eliminata", "Prullenbak", "Prullenmand", "Verwijderde items",
		"Papperskorg", "Papperskorgen", "Borttaget", "Papirkurv", "Slettet post", "Slettede elementer", "Roskakori", "Poistetut",
		"Kosz", "Elementy usunięte", "Koš", "Odstraněná pošta", "Kuka", "Törölt elemek", "Coș de gunoi", "Elemente șterse",
		"Çöp Kutusu", "Silinmiş Öğeler", "Διαγραμμένα", "Корзина", "Удаленные", "Кошик", "Видалені", "Кошче",
		"פריטים שנמחקו", "אשפה", "العناصر المحذوفة", "المهملات",
		"已删除", "已删除邮件", "刪除的郵件", "垃圾桶", "ゴミ箱", "ごみ箱", "削除済みアイテム", "휴지통", "지운 편지함", "Thùng rác", "Sampah", "ถังขยะ",
	}
)

// exchangeNotMail are the calendar, contact and task folders of Exchange, which names them in the mailbox's language.
var exchangeNotMail = [][]string{
	{
		"Calendar", "Kalender", "Calendrier", "Calendario", "Calendário", "Kalenteri", "Kalendarz", "Kalendář", "Naptár", "Takvim",
		"Календарь", "日历", "行事曆", "予定表", "일정", "Agenda",
	},
	{
		"Contacts", "Kontakte", "Contactos", "Contatos", "Contatti", "Contactpersonen", "Kontakter",
		"Yhteystiedot", "Kontakty", "Névjegyalbum", "Kişiler", "Контакты", "联系人", "連絡人", "連絡先", "연락처",
	},
	{"Suggested Contacts"},
	{
		"Tasks", "Aufgaben", "Tâches", "Tareas", "Tarefas", "Attività", "Taken", "Uppgifter", "Opgaver", "Oppgaver",
		"Tehtävät", "Zadania", "Úkoly", "Feladatok", "Görevler", "Задачи", "任务", "タスク", "작업",
	},
}
