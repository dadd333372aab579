data {
  int<lower=1> K;
  int<lower=1> J;
  real L;
  real U;
}
parameters {
  real<lower=0, upper=5> m;
  matrix<lower=L, upper=U>[J, K] grid;
  array[J] vector<lower=-1, upper=1>[K] stacked;
}
model {
}
