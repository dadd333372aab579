data {
  int<lower=1> K;
}
parameters {
  vector<lower=0>[K] m;
}
model {
  m ~ normal([1, -1, 3]', [1, 2, 0.5]');
}
