// The panel is opened from the click, not through openPanelOnActionClick, because only a click that reaches the
// extension grants activeTab. The worker holds no state, so Chrome may stop it at any time.
chrome.action.onClicked.addListener((tab) => chrome.sidePanel.open({ windowId: tab.windowId }));
